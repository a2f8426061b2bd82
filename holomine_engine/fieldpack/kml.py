"""A pack for Google Earth and phones, as KML 2.2 with its pictures and icons beside it."""

import io
import zipfile
from html import escape
from itertools import pairwise
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw

from ..language import tr
from .contents import SHAPES, Pack
from .tables import Row, Table

# Each layer's title, the field that names a feature, and its line and fill colours as alpha, blue, green and red.
_LAYERS = {
    "control_points": (tr("Control points"), "name", "", ""),
    "contacts": (tr("Hazards"), "contact_id", "", ""),
    "breaches": (tr("STOP: boundary in a stand-off or a hazardous area"), "area_id", "ffff00ff", "00000000"),
    "error_circles": (tr("Error circles"), "contact_id", "ff000000", "00000000"),
    "stand_off": ("Stand-off", "contact_id", "ff001ebe", "28001ebe"),
    "areas": (tr("Areas"), "area_id", "ff5a2d00", "40b27200"),
    "routes": (tr("Routes: land to survey, not safe lanes"), "use", "ff963ccc", "40963ccc"),
    "coverage": (tr("Coverage"), "status", "ffb27200", "00000000"),
}
# Without this a balloon shows the name as HTML, and offers directions to the place.
_BALLOON = "<BalloonStyle><text>$[description]</text></BalloonStyle>"


def write_kml(folder: Path, pack: Pack) -> None:
    """As KML beside its pictures, which databases import, and as one KMZ file, which can be sent to a phone."""
    text = _document(pack)
    (folder / "pack.kml").write_text(text, encoding="utf-8")
    (folder / "pictures").mkdir()
    with zipfile.ZipFile(folder / "pack.kmz", "w") as archive:
        archive.writestr("doc.kml", text, zipfile.ZIP_DEFLATED, 3)
        for name, content in (pack.pictures | _icons()).items():
            (folder / name).write_bytes(content)
            archive.writestr(name, content)


def _icons() -> dict[str, bytes]:
    """A warning triangle and a blue square. A viewer's own icon is a pin, which says: go here."""
    hazard, control = (Image.new("RGBA", (64, 64)) for _ in range(2))
    pen = ImageDraw.Draw(hazard)
    pen.polygon([(32, 2), (62, 58), (2, 58)], (190, 30, 0), "white", 4)
    pen.line([(32, 22), (32, 41)], "white", 6)
    pen.circle((32, 48), 3, "white")
    ImageDraw.Draw(control).rectangle((12, 12, 52, 52), (0, 114, 178), "white", 5)
    files = {"pictures/_contacts.png": io.BytesIO(), "pictures/_control_points.png": io.BytesIO()}
    for icon, file in zip((hazard, control), files.values(), strict=True):
        icon.save(file, "PNG")
    return {name: file.getvalue() for name, file in files.items()}


def _geometries(shapes: np.ndarray, kind: str) -> list[str]:
    """Each of a layer's shapes as KML. They are taken apart together, which is many times faster than one by one."""
    if kind != "MultiPolygon":
        return [f"<{kind}>{line}</{kind}>" for line in _coordinates(shapes)]
    polygons, shape_of = shapely.get_parts(shapely.orient_polygons(shapes), return_index=True)
    rings, polygon_of = shapely.get_rings(polygons, return_index=True)
    boundaries = [""] * len(polygons)
    for polygon, line in zip(polygon_of.tolist(), _coordinates(rings), strict=True):
        side = "innerBoundaryIs" if boundaries[polygon] else "outerBoundaryIs"
        boundaries[polygon] += f"<{side}><LinearRing>{line}</LinearRing></{side}>"
    parts: list[list[str]] = [[] for _ in shapes]
    for shape, own in zip(shape_of.tolist(), boundaries, strict=True):
        parts[shape] += [f"<Polygon>{own}</Polygon>"] if own else []
    return [own[0] if len(own) == 1 else f"<MultiGeometry>{''.join(own)}</MultiGeometry>" for own in parts]


def _coordinates(lines: np.ndarray) -> list[str]:
    pairs = [f"{lon:.8f},{lat:.8f}" for lon, lat in shapely.get_coordinates(lines).tolist()]
    ends = [0, *np.cumsum(shapely.get_num_coordinates(lines)).tolist()]
    return [f"<coordinates>{' '.join(pairs[start:end])}</coordinates>" for start, end in pairwise(ends)]


def _placemark(layer: str, table: Table, row: Row, geometry: str) -> str:
    """A description is HTML inside XML, so users' text is escaped twice there."""
    values = {name: str(row[name]) for name in table.fields if row.get(name) is not None}
    lines = [f"{escape(name)}: {escape(value)}" for name, value in values.items() if name != "picture"]
    picture = [f'<img src="{values["picture"]}" width="192">'] if layer == "contacts" and "picture" in values else []
    data = "".join(
        f'<Data name="{escape(name)}"><value>{escape(value)}</value></Data>' for name, value in values.items()
    )
    name = values.get(_LAYERS[layer][1], "")
    if layer == "contacts":
        name = tr("HAZARD {name}", name=name)
    elif layer == "breaches":
        name = tr("STOP {name}", name=name)
    return (
        f"<Placemark><name>{escape(name)}</name><description>{escape('<br>'.join(picture + lines))}</description>"
        f"<styleUrl>#{layer}</styleUrl><ExtendedData>{data}</ExtendedData>{geometry}</Placemark>"
    )


def _document(pack: Pack) -> str:
    title = pack.title if pack.approved_by else tr("DRAFT. {title}", title=pack.title)
    parts = [
        '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2"><Document>',
        f"<name>{escape(title)}</name><description>{escape('<br>'.join(map(escape, pack.about)))}</description>",
    ]
    for layer, (_, _, line, fill) in _LAYERS.items():
        look = (
            f"<IconStyle><Icon><href>pictures/_{layer}.png</href></Icon></IconStyle>"
            if SHAPES[layer] == "Point"
            else f"<LineStyle><color>{line}</color><width>{6 if layer == 'breaches' else 2}</width></LineStyle>"
            f"<PolyStyle><color>{fill}</color></PolyStyle>"
        )
        parts.append(f'<Style id="{layer}">{look}{_BALLOON}</Style>')
    for layer, (heading, *_) in _LAYERS.items():
        if (table := pack.tables[layer]).rows:
            geometries = _geometries(table.shapes(), SHAPES[layer])
            placemarks = (_placemark(layer, table, *pair) for pair in zip(table.rows, geometries, strict=True))
            parts += [f"<Folder><name>{escape(heading)}</name>", *placemarks, "</Folder>"]
    return "\n".join([*parts, "</Document></kml>\n"])
