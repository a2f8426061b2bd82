"""The export-field-pack job."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..files.disk import check_room, folder_beside, read_text
from ..files.geopackage import record_of
from ..files.layers import checked_crs
from ..results import LooseResult, Result
from ..work.progress import Progress, count
from . import FORMAT, MANIFEST
from .contents import Pack, assemble, read_control_points
from .gis_files import read_mapping, shapes_in, write_geopackage, write_shapefiles
from .gpx import as_gpx
from .inputs import read_inputs
from .kml import as_kml, icons
from .names import cleaned
from .results import holds_results
from .workbook import write_workbook

DEFAULT_STAND_OFF_M = 25


def _check_destination(out: Path) -> None:
    """An earlier pack is replaced, unless a team has written in it."""
    if not out.exists() or not any(out.iterdir()):
        return
    if not any((out / name).is_file() for name in (MANIFEST, "pack.gpkg")):
        raise InputError(f"{out} is not empty, and holds no field pack. Choose a new folder.")
    if (out / MANIFEST).is_file() and json.loads(read_text(out / MANIFEST))["format"] > FORMAT:
        raise InputError(f"The pack in {out} was made by a newer HoloMine. Choose a new folder.")
    for name in ("pack.xlsx", "pack.gpkg"):
        if (out / name).is_file() and holds_results(out / name):
            raise InputError(f"{out / name} holds field results, which would be lost. Choose a new folder.")


def _write_kml(folder: Path, pack: Pack) -> None:
    """As KML beside its pictures, which databases import, and as one KMZ file, which can be sent to a phone."""
    text, pictures = as_kml(pack), pack.pictures | icons()
    (folder / "pack.kml").write_text(text, encoding="utf-8")
    (folder / "pictures").mkdir()
    with zipfile.ZipFile(folder / "pack.kmz", "w") as archive:
        archive.writestr("doc.kml", text, zipfile.ZIP_DEFLATED, 3)
        for name, content in pictures.items():
            (folder / name).write_bytes(content)
            archive.writestr(name, content)


@contextmanager
def _replacing(out: Path, draft: Path) -> Iterator[None]:
    """Take away all of the earlier pack, with its printed sheets, or none of it: Windows holds on to open files."""
    names = [MANIFEST, *(part.name for part in draft.iterdir() if part.name != MANIFEST)]
    parts = [*(out / name for name in names), *out.glob("task-sheets-??.pdf"), *out.glob("community-map-??.pdf")]
    with folder_beside(out) as earlier:
        try:
            for part in filter(Path.exists, parts):
                part.rename(earlier / part.name)
            yield
        except BaseException:
            for part in earlier.iterdir():
                part.rename(out / part.name)
            raise
    for name in reversed(names):
        (draft / name).rename(out / name)


def export_field_pack(
    *,
    layers: list[Path],
    control_points: Path | None,
    stand_off: float | None,
    title: str | None,
    approved_by: str | None,
    crs: str | None,
    mapping: Path | None,
    out: Path,
    progress: Progress,
) -> Result:
    parameters = dict(locals())
    record = record_of("export-field-pack", {name: cleaned(value) for name, value in parameters.items()})
    _check_destination(out)
    crs, approved_by = checked_crs(crs or "EPSG:4326"), cleaned(approved_by or "").strip()
    progress.update(0, "Reading the layers")
    inputs = read_inputs(layers)
    if stand_off is None and inputs.contacts:
        inputs.warnings.append(
            f"No stand-off was given, so it is {DEFAULT_STAND_OFF_M} m. Set your organisation's own."
        )
    stand_off = stand_off or DEFAULT_STAND_OFF_M
    pack = assemble(inputs, read_control_points(control_points), stand_off, title or "Field pack", approved_by)
    shapes, columns = shapes_in(pack, crs), read_mapping(mapping, pack)
    counts = {name: len(pack.tables[name].rows) for name in ("contacts", "areas", "not_on_map")}
    manifest = {"format": FORMAT, "title": pack.title, "approved_by": approved_by or None, "date": pack.date}
    manifest |= {"stand_off_m": stand_off, **counts, "tests": inputs.tests, "made_by": record}

    with folder_beside(out) as draft:
        progress.update(0.25, "Writing shapefiles")
        notes = write_shapefiles(draft / "shapefiles", pack, shapes, crs, columns)
        progress.update(0.4, "Writing GPX and KML")
        (draft / "pack.gpx").write_text(as_gpx(pack), encoding="utf-8")
        _write_kml(draft, pack)
        progress.update(0.65, "Writing the spreadsheet")
        write_workbook(draft / "pack.xlsx", pack)
        (draft / "README.txt").write_text("\n".join([pack.title, "", *pack.about, *notes, ""]), encoding="utf-8")
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1, ensure_ascii=False), encoding="utf-8")
        progress.update(0.9, "Writing the GeoPackage")
        write = partial(write_geopackage, pack=pack, shapes=shapes, crs=crs, record=record)
        check_room(out)
        if out.exists():
            with _replacing(out, draft):
                write(out / "pack.gpkg")
        else:
            write(draft / "pack.gpkg")
            draft.rename(out)

    summary = [f"Packed {count(counts['contacts'], 'contact')} and {count(counts['areas'], 'area')}.", pack.about[0]]
    if not control_points:
        summary.append("The pack has no control points, so it gives teams nowhere to navigate to.")
    figures = {"contact_count": counts["contacts"], "area_count": counts["areas"], "not_on_map": counts["not_on_map"]}
    return LooseResult(summary + notes, pack.warnings, figures)
