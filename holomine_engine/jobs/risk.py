"""Jobs that go from an analyst's layers to a risk map."""

from dataclasses import replace

from .spec import REPORT, Job, Kind, Parameter

GROUP = "Risk"

# fmt: off
_GRID = Parameter(
    "grid", Kind.TABLE, "Grid", "Cells from make-grid or add-features, or a table of cell centres with lon and lat.",
    required=True, positional=True,
)
_GRID_OUT = Parameter(
    "out", Kind.LAYER_OUT, "Cells", "The GeoPackage to write.", required=True, suffixes=(".gpkg",), lasting="grid",
)
TABLE_CRS = Parameter(
    "crs", Kind.TEXT, "Coordinate system of tables",
    "For tables with x and y columns, such as EPSG:32636. Longitude and latitude need none.", advanced=True,
)
DISTRICTS = Parameter("districts", Kind.POLYGONS, "Districts", "Polygons that give each cell its district.")

MAKE_GRID = Job(
    "make-grid", "Make a grid", GROUP,
    "Lays square cells over an area. Each gets a land status, which says what is dangerous now, and a label to learn "
    "from: 1 if a hazard was ever recorded in it, and 0 if survey found nothing.",
    "risk.make_grid:make_grid",
    (
        Parameter("area", Kind.POLYGONS, "Area", "Polygons to cover with cells.", required=True, positional=True),
        Parameter(
            "cell_size", Kind.NUMBER, "Cell size (m)", "The side of a cell.", default=500, limits=(5, 50_000),
        ),
        Parameter(
            "hazard", Kind.TABLE, "Hazards",
            "Hazardous areas and finds, past or present. They count as confirmed, unless they lie in cleared land.",
            multiple=True,
        ),
        Parameter(
            "surveyed", Kind.POLYGONS, "Surveyed land",
            "Where it holds no hazard, it is cancelled. Do not give cleared land here.", multiple=True,
        ),
        Parameter("suspected", Kind.TABLE, "Suspected hazards", "Those that are still open.", multiple=True),
        Parameter(
            "confirmed", Kind.TABLE, "Open confirmed hazards", "They stay open even in land that was once cleared.",
            multiple=True, advanced=True,
        ),
        Parameter("cleared", Kind.POLYGONS, "Cleared land", "Clearance there is finished.", multiple=True),
        Parameter("in_progress", Kind.POLYGONS, "Work in progress", "It is not planned again.", multiple=True),
        Parameter(
            "land_status", Kind.POLYGONS, "Areas with a status field",
            "Each is suspected (SHA), confirmed (CHA), cancelled, cleared or in progress.", multiple=True,
        ),
        Parameter(
            "status_field", Kind.FIELD, "Status field", "Default: the one called status.", parent="land_status",
            advanced=True,
        ),
        Parameter("results", Kind.SURVEY, "Field results", "Any layer of the file from import-field-results."),
        DISTRICTS,
        Parameter(
            "district_field", Kind.FIELD, "District name field",
            "A field of the districts or, without them, of the area.", parent="districts",
        ),
        Parameter(
            "surveyed_share", Kind.NUMBER, "Minimum surveyed share",
            "How much of a cell must be surveyed for label 0.",
            default=0.5, advanced=True, limits=(0.04, 1),
        ),
        replace(
            TABLE_CRS, label="Coordinate system of the grid",
            help="One in metres. Default: the UTM zone, or an equal-area projection for a wide area.",
        ),
        _GRID_OUT,
    ),
    returns="risk:GridResult",
)
ADD_FEATURES = Job(
    "add-features", "Add features to a grid", GROUP,
    "Gives each cell the distance to past events, counts and kernel sums of them, distances to other layers, and "
    "values from rasters and polygons. The layers may be in any coordinate system.",
    "risk.features.job:add_features",
    (
        _GRID,
        Parameter(
            "events", Kind.TABLE, "Events",
            "Accidents, finds and reports: layers, or tables with lon and lat. They add to those that a grid holds.",
            multiple=True,
        ),
        Parameter("event_types", Kind.TEXT, "Event types to use", "Default: all.", multiple=True, parent="events"),
        Parameter(
            "skip_types", Kind.TEXT, "Event types to leave out", "Seizures, for example.", multiple=True,
            parent="events",
        ),
        Parameter("last_date", Kind.TEXT, "Last date", "Later events are left out. Write 2019 or 2019-06-30."),
        Parameter(
            "type_field", Kind.FIELD, "Event type field", "Default: the one called event_type or type.",
            parent="events", advanced=True,
        ),
        Parameter(
            "date_field", Kind.FIELD, "Event date field", "Default: the one called date or year.",
            parent="events", advanced=True,
        ),
        Parameter(
            "replace_events", Kind.FLAG, "Replace earlier events",
            "Otherwise only a layer that is given again replaces its own events.", advanced=True,
        ),
        Parameter(
            "distance_to", Kind.TABLE, "Distance to", "Points, lines or polygons, such as roads or schools.",
            multiple=True,
        ),
        Parameter("raster", Kind.RASTER, "Rasters of amounts", "Each gives its mean over the cell.", multiple=True),
        Parameter(
            "category_raster", Kind.RASTER, "Rasters of categories", "Each gives its commonest value in the cell.",
            multiple=True,
        ),
        Parameter(
            "polygons", Kind.POLYGONS, "Polygon layers", "Each gives its values at the centre.", multiple=True,
        ),
        Parameter("polygon_fields", Kind.TEXT, "Polygon fields", "Default: all.", multiple=True, advanced=True),
        TABLE_CRS,
        _GRID_OUT,
    ),
    returns="risk:FeaturesResult",
)
_TRAIN_RISK = Job(
    "train-risk", "Train a risk model", GROUP,
    "Tests several models on districts that they have not seen, saves the simplest that is as good as the best, "
    "and writes a report. Without land where survey found nothing, it learns a ranking from hazards or from events.",
    "risk.train:train_risk",
    (
        _GRID,
        Parameter(
            "label", Kind.FIELD, "Label field", "1 is mined, 0 is surveyed without a find, -1 or empty is unknown.",
            default="label", parent="grid",
        ),
        Parameter(
            "block", Kind.FIELD, "District field",
            "Districts are left out in turn. Default: district, or spatial blocks.",
            parent="grid",
        ),
        Parameter(
            "learn_from", Kind.CHOICE, "Learn from",
            "Surveys with and without finds, hazards against all other land, or events alone. Auto takes the first "
            "of these that the records allow.",
            default="auto", choices=("auto", "surveys", "hazards", "events"), advanced=True,
        ),
        Parameter(
            "test_year", Kind.INTEGER, "Last year for the test back in time",
            "Default: the year by which four in five accidents had happened.", advanced=True, limits=(1900, 2200),
        ),
        Parameter(
            "accident_types", Kind.TEXT, "Event types that are accidents", "Default: those whose names say so.",
            multiple=True, advanced=True,
        ),
        Parameter(
            "neural", Kind.FLAG, "Add the neural models", "RELand and TabNet take minutes, and seldom do better.",
            advanced=True,
        ),
        Parameter(
            "no_neural", Kind.FLAG, "Leave out the neural models", "Even if they are among the models named below.",
            advanced=True,
        ),
        Parameter(
            "test_grid", Kind.TABLE, "Another region", "A labelled grid to test and to fine-tune each model on.",
        ),
        Parameter("start", Kind.FILE, "Model to fine-tune", "A risk model from another region.", advanced=True),
        Parameter(
            "models", Kind.TEXT, "Models to choose from",
            "Any of distance, kernel, learned-kernel, logistic, trees, combined, reland and tabnet. Default: all but "
            "the last two.",
            multiple=True, advanced=True,
        ),
        Parameter(
            "exclude", Kind.TEXT, "Fields to leave out", "They are not features.", multiple=True, advanced=True,
        ),
        Parameter(
            "include", Kind.TEXT, "Fields to keep", "They are features even if they look like ids or leaks.",
            multiple=True, advanced=True,
        ),
        Parameter(
            "categories", Kind.TEXT, "Fields of category codes", "Their numbers are names, not amounts.",
            multiple=True, advanced=True,
        ),
        Parameter(
            "with_event_cells", Kind.FLAG, "Score cells that hold an event",
            "Only if no label comes from the events. Otherwise every figure is flattered.", advanced=True,
        ),
        Parameter(
            "invariance", Kind.NUMBER, "RELand's invariance penalty", "0 turns it off.", default=1, advanced=True,
            limits=(0, 1000),
        ),
        TABLE_CRS,
        Parameter("out", Kind.FILE_OUT, "Model", "The file to write. It is JSON.", required=True, lasting="model"),
        REPORT,
    ),
    returns="risk:RiskModelResult",
)
_PREDICT_RISK = Job(
    "predict-risk", "Predict risk", GROUP,
    "Writes each cell's risk now, from its land status and the model, with its uncertainty; and "
    "the riskiest cells with three reasons each. A low risk does not make land safe.",
    "risk.predict:predict_risk",
    (
        _GRID,
        Parameter("model", Kind.FILE, "Model", "A model from train-risk.", required=True),
        Parameter(
            "label", Kind.FIELD, "Label field",
            "It gives the land status of a grid that states none. Default: the one that the model was trained on.",
            parent="grid", advanced=True,
        ),
        Parameter(
            "explain", Kind.INTEGER, "Cells to explain", "The riskiest come first.", default=50_000, advanced=True,
            limits=(1, 10_000_000),
        ),
        TABLE_CRS,
        Parameter(
            "out", Kind.RASTER_OUT, "Risk", "The GeoTIFF to write.", required=True, suffixes=(".tif", ".tiff"),
            lasting="risk",
        ),
        Parameter(
            "cells", Kind.LAYER_OUT, "Riskiest cells", "Default: beside the raster.", suffixes=(".gpkg",),
            always=True, lasting="risk-cells",
        ),
    ),
    returns="risk:RiskMapResult",
)
JOBS = (MAKE_GRID, ADD_FEATURES, _TRAIN_RISK, _PREDICT_RISK)
