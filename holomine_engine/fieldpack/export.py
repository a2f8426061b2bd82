"""The export-field-pack job."""

import json
from pathlib import Path
from typing import Any

from ..files.disk import folder_beside
from ..files.geopackage import record_of
from ..files.layers import checked_crs
from ..geometry.geodesy import DEGREES
from ..language import tr
from ..results.fieldpack import PackResult
from ..work.progress import Progress
from . import FORMAT, GEOPACKAGE, MANIFEST, WORKBOOK
from .contents import Pack, assemble
from .folder import Earlier, checksums_of, inspect, put_in_place
from .freshness import survey_entry
from .gis_files import read_mapping, shapes_in, start_from, write_geopackage, write_shapefiles
from .gpx import gpx_files
from .inputs import read_inputs
from .kml import write_kml
from .names import cleaned
from .own_layers import PACK_JOB
from .stand_offs import StandOffs
from .workbook import write_workbook


def export_field_pack(
    *,
    layers: list[Path],
    control_points: Path | None,
    stand_off: float | None,
    class_stand_off: list[str],
    title: str | None,
    approved_by: str | None,
    crs: str | None,
    mapping: Path | None,
    confirm_positions: bool,
    out: Path,
    progress: Progress,
) -> PackResult:
    """Check the layers against the stand-off, write the pack beside its folder, and put it in place whole."""
    record = record_of(PACK_JOB, {name: cleaned(value) for name, value in locals().items()})
    earlier = inspect(out.resolve())
    stand_offs = StandOffs.parse(stand_off, class_stand_off)
    progress.update(0, tr("Reading the layers"))
    inputs = read_inputs(layers, control_points, crs, confirm_positions)
    pack = assemble(inputs, stand_offs, title or tr("Field pack"), cleaned(approved_by or "").strip() or None)

    with folder_beside(earlier.folder) as draft:
        crs = checked_crs(crs or DEGREES)
        notes, kept = _write_files(draft, pack, crs, mapping, confirm_positions, earlier, record, progress)
        manifest = _manifest(pack, stand_offs, stand_offs.are_set_for(inputs.hazards), record)
        manifest["survey_states"] = [survey_entry(each.path, each.state, earlier.folder) for each in inputs.surveys]
        manifest["files"] = checksums_of(draft, earlier)
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1, ensure_ascii=False), encoding="utf-8")
        kept += put_in_place(draft, earlier)

    summary = [
        tr(
            "Packed {contacts:# contact|# contacts} and {areas:# area|# areas}.",
            contacts=manifest["contacts"],
            areas=manifest["areas"],
        ),
        pack.about[0],
    ]
    if not control_points:
        summary.append(tr("The pack has no control points, so it gives teams nowhere to navigate to."))
    return PackResult(
        summary + notes + inputs.left_out,
        pack.warnings + kept,
        contact_count=manifest["contacts"],
        area_count=manifest["areas"],
        not_on_map=manifest["not_on_map"],
        breach_count=manifest["breaches"],
    )


def _write_files(
    draft: Path,
    pack: Pack,
    crs: str,
    mapping: Path | None,
    confirmed: bool,
    earlier: Earlier,
    record: dict[str, Any],
    progress: Progress,
) -> tuple[list[str], list[str]]:
    """All but the manifest. Returns notes on the files, and warnings on edited layers that were kept."""
    shapes = shapes_in(pack, crs, confirmed)
    progress.update(0.25, tr("Writing shapefiles"))
    notes = write_shapefiles(draft / "shapefiles", pack, shapes, crs, read_mapping(mapping, pack))
    progress.update(0.4, tr("Writing GPX and KML"))
    files, parts = gpx_files(pack)
    files["README.txt"] = "\n".join([pack.title, "", *pack.about, *parts, *notes, ""])
    for name, text in files.items():
        (draft / name).write_text(text, encoding="utf-8")
    write_kml(draft, pack)
    progress.update(0.65, tr("Writing the spreadsheet"))
    write_workbook(draft / WORKBOOK, pack)
    progress.update(0.9, tr("Writing the GeoPackage"))
    if earlier.is_geopackage_changed:
        start_from(earlier.folder / GEOPACKAGE, draft / GEOPACKAGE, pack)
    kept = write_geopackage(draft / GEOPACKAGE, pack, shapes, crs, record)
    return parts[:1] + notes, kept


def _manifest(pack: Pack, stand_offs: StandOffs, is_set: bool, record: dict[str, Any]) -> dict[str, Any]:
    """The facts that the printed sheets put into words."""
    searches = pack.searches
    return {
        "format": FORMAT,
        "title": pack.title,
        "approved_by": pack.approved_by,
        "date": pack.date,
        "stand_off_m": stand_offs.usual_m,
        "class_stand_off_m": stand_offs.by_class_m,
        "stand_off_is_set": is_set,
        **{name: len(pack.tables[name].rows) for name in ("contacts", "areas", "not_on_map", "dealt_with")},
        "breaches": pack.breach_count,
        "surveys": searches.surveys,
        "tests": [
            {"class": each.kind, "recall": each.recall, "on_renders": each.on_renders, "everywhere": each.everywhere}
            for each in searches.sought
        ],
        "not_sought": searches.not_sought,
        "doubts": searches.doubts,
        "worthless_verdicts": searches.worthless_verdicts,
        "made_by": record,
    }
