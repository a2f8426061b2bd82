"""Jobs that send the map to field teams and bring their results back."""

from dataclasses import replace

from .review import SURVEY, WHO
from .spec import Job, Kind, Parameter

GROUP = "Field packs"

# fmt: off
_CONTROL_POINTS = Parameter(
    "control_points", Kind.TABLE, "Control points",
    "Points on ground that you know to be usable, with a field called name. Teams navigate to these alone.",
)
_STAND_OFF = Parameter(
    "stand_off", Kind.NUMBER, "Stand-off (m)",
    "How far beyond its error circle people keep from a contact. Use your organisation's: without it, 25 m is taken "
    "and a pack cannot be approved.",
    limits=(1, 5000),
)
_CLASS_STAND_OFF = Parameter(
    "class_stand_off", Kind.TEXT, "Stand-off by class",
    "For classes that have their own, in metres, such as TM-62=100. A contact of no class gets the widest. "
    "Write a class as the survey stores it, such as AP mine, AT mine, submunition or projectile.",
    multiple=True,
)
_TABLES_CRS = Parameter(
    "crs", Kind.TEXT, "Coordinate system", "Of tables whose x and y are metres, such as EPSG:32636.", advanced=True,
)
CONFIRM_POSITIONS = Parameter(
    "confirm_positions", Kind.FLAG, "Confirm unusual positions",
    "Accept positions that lie far from the rest, and coordinate systems with no known datum shift. Check them first.",
    advanced=True,
)

JOBS = (
    Job(
        "export-field-pack", "Export a field pack", GROUP,
        "Writes shapefiles, a GeoPackage for QField, GPX, KML and a spreadsheet for field teams. Every live contact "
        "goes in, with its error circle and stand-off. The pack is a draft until a named person approves it, which is "
        "possible only if no point or leg in it lies within a stand-off.",
        "fieldpack.export:export_field_pack",
        (
            Parameter(
                "layers", Kind.LAYERS, "Layers",
                "Surveys, plans, and any polygons or hazard points. A survey goes in whole, whatever its filter.",
                required=True, positional=True, multiple=True,
            ),
            _CONTROL_POINTS,
            _STAND_OFF,
            _CLASS_STAND_OFF,
            Parameter("title", Kind.TEXT, "Title", "The task's name, shown in every file."),
            Parameter("approved_by", Kind.TEXT, "Approved by", "Who has checked this pack. Empty stamps it DRAFT."),
            Parameter(
                "crs", Kind.TEXT, "Coordinate system",
                "Such as EPSG:32636: for the shapefiles and the GeoPackage, and of tables whose x and y are not "
                "degrees. Default: WGS 84.",
                advanced=True,
            ),
            Parameter(
                "mapping", Kind.TABLE, "Field mapping",
                "A table with the columns field and name, which renames the shapefiles' fields for a national "
                "database. A row with a value and no field adds a constant.",
                advanced=True,
            ),
            CONFIRM_POSITIONS,
            Parameter(
                "out", Kind.FOLDER_OUT, "Pack", "A new folder, or an earlier pack to replace.", required=True,
                lasting="pack",
                counts=(
                    ("contact_count", "Number of contacts"), ("area_count", "Number of areas"),
                    ("not_on_map", "Number of features without a position"),
                    ("breach_count", "Number of legs marked STOP"),
                ),
            ),
        ),
        returns="fieldpack:PackResult",
    ),
    Job(
        "draft-hazard-areas", "Draft hazard areas", GROUP,
        "Draws polygons round confirmed contacts, and grows them until no edge enters the stand-off of any live "
        "contact. Each has a task id, a benchmark, turning points and intermediate points. They are drafts for an "
        "analyst to decide on.",
        "fieldpack.drafts:draft_hazard_areas",
        (
            Parameter(
                "survey", Kind.LAYERS, "Surveys", "All the surveys and hazard points that will go into the pack.",
                required=True, positional=True, multiple=True,
            ),
            replace(_STAND_OFF, help="The same as the pack's. Default: 25."),
            _CLASS_STAND_OFF,
            replace(_CONTROL_POINTS, help="The nearest with a clear leg is the benchmark, or a spot is proposed."),
            Parameter(
                "margin", Kind.NUMBER, "Margin (m)",
                "How far an area reaches beyond each error circle, if that is to be more than the stand-off.",
                limits=(1, 5000), advanced=True,
            ),
            _TABLES_CRS,
            CONFIRM_POSITIONS,
            Parameter("task_prefix", Kind.TEXT, "Start of the task ids", "Default: the survey's.", advanced=True),
            Parameter(
                "out", Kind.LAYER_OUT, "Draft areas", "The GeoPackage to write.", required=True, suffixes=(".gpkg",),
                layers=(("points", "points"), ("areas", "polygons")), counts=(("area_count", "Number of areas"),),
                lasting="areas",
            ),
        ),
        returns="fieldpack:DraftResult",
    ),
    Job(
        "import-field-results", "Import field results", GROUP,
        "Reads a pack's spreadsheet or GeoPackage after teams have filled it in. It updates the survey by contact id, "
        "and writes events and labels for the risk model.",
        "fieldpack.import_results:import_field_results",
        (
            Parameter(
                "results", Kind.FILE, "Filled-in file", "The pack's pack.xlsx or pack.gpkg, or one sheet saved as CSV.",
                required=True, positional=True,
            ),
            replace(SURVEY, required=False, positional=False, changed=True, label="Survey to update"),
            replace(WHO, required=False, help="Recorded with each change. Default: the file's name.", advanced=True),
            Parameter(
                "reject_not_found", Kind.FLAG, "Reject contacts that were not found",
                "Only if teams searched the whole of each error circle. Otherwise these keep their status.",
                advanced=True,
            ),
            Parameter("grid", Kind.TABLE, "Grid to label", "A risk grid, which is copied with its new land status."),
            Parameter(
                "label", Kind.FIELD, "Label field", "Of the grid.", default="label", parent="grid", advanced=True,
            ),
            _TABLES_CRS,
            CONFIRM_POSITIONS,
            Parameter(
                "out", Kind.LAYER_OUT, "Events and labels", "A GeoPackage. Results that it already holds are kept.",
                suffixes=(".gpkg",), counts=(("find_count", "Number of finds"),),
                layers=(("finds", "points"), *((name, "polygons") for name in ("hazard_areas", "surveyed", "cells"))),
                lasting="results",
            ),
        ),
        returns="fieldpack:FieldResultsResult",
    ),
)
