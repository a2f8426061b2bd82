"""Jobs for holographic radar."""

from dataclasses import replace

from .detectors import SEED
from .review import SURVEY_OUT
from .risk import TABLE_CRS
from .spec import NEW_SETTINGS, REPORT, Job, Kind, Parameter

GROUP = "Radar holograms"

# fmt: off
PERMITTIVITY = Parameter(
    "permittivity", Kind.NUMBER, "Permittivity of the soil",
    "1 for air, about 4 for dry sand, and 25 or more for wet clay.", default=6, limits=(1, 81),
)
_SCANS = Parameter(
    "scans", Kind.FOLDER, "Scans", "The folder that import-scans wrote.", required=True, positional=True,
)
_FREQUENCY = Parameter(
    "frequency", Kind.NUMBER, "Frequency (GHz)", "Default: each scan's own.", advanced=True, limits=(0.1, 12),
)
_LIBRARY = replace(
    _SCANS,
    help="Imported scans of objects in air, named like in_bas_01_A or in_low_01_B_20, and of bare soil, like 12_25.",
)
_OBJECTS = Parameter(
    "objects", Kind.TABLE, "Objects",
    "A table of id, name, class (mine, clutter, pottery or empty), length_mm, width_mm and height_mm. "
    "Default: the 13 objects of the published scans.",
)
_ALPHA = Parameter(
    "alpha", Kind.NUMBER, "Alpha", "The object's share of each scene. Default: 1 / (1 + permittivity).",
    limits=(0.001, 0.999),
)

JOBS = (
    Job(
        "import-scans", "Import radar scans", GROUP,
        "Turns gantry and radar logs into one complex GeoTIFF a scan, at 5 mm, and places them on the map. "
        "Faulty scans are listed with their cause and skipped.",
        "holograms.import_scans:import_scans",
        (
            Parameter(
                "folder", Kind.FOLDER, "Raw scans",
                "Pairs of NAME.csv (gantry) and NAME.log (radar), or complex NAME.npy arrays. "
                "Sub-folders are included.",
                required=True, positional=True,
            ),
            Parameter(
                "positions", Kind.TABLE, "Positions",
                "Points, or a table with lon and lat, for each scan's centre. It needs the columns scan and heading: "
                "the true bearing of the side that was scanned first. It may have error_m, patch and clock_s.",
            ),
            Parameter(
                "position_error", Kind.NUMBER, "Position error (m)",
                "The 95 % radius of positions that give no error_m. The default is for a handheld GPS.", default=5,
                limits=(0.001, 1000),
            ),
            Parameter(
                "clock_offset", Kind.NUMBER, "Clock offset (s)",
                "Added to the radar's times to put them on the gantry's clock, unless the positions give a clock_s.",
                default=0, advanced=True, limits=(-1e9, 1e9),
            ),
            replace(_FREQUENCY, label="Frequency of arrays (GHz)", help="Logs give their own.", default=1.9),
            Parameter(
                "spacing", Kind.NUMBER, "Spacing of arrays (mm)", "They are resampled to 5 mm.", default=5,
                advanced=True, limits=(1, 20),
            ),
            TABLE_CRS,
            Parameter(
                "out", Kind.FOLDER_OUT, "Scans", "Scans that were imported there before stay.", required=True,
                lasting="scans",
                counts=(("imported", "Number of scans imported"), ("skipped", "Number of scans skipped")),
            ),
            Parameter(
                "footprints", Kind.LAYER_OUT, "Footprints", "A copy of footprints.gpkg, which lies with the scans.",
                suffixes=(".gpkg",), always=True, layers=(("scans", "polygons"),),
            ),
        ),
        returns="holograms:ImportScansResult",
    ),
    Job(
        "focus-holograms", "Focus holograms", GROUP,
        "Focuses each scan at a series of depths, and gives the depth of its strongest echo where that can be trusted.",
        "holograms.focus_holograms:focus_holograms",
        (
            replace(_SCANS, kind=Kind.FILE_OR_FOLDER, help="The folder that import-scans wrote, or one scan in it."),
            PERMITTIVITY,
            Parameter(
                "max_depth", Kind.NUMBER, "Greatest depth (cm)", "Below the antenna.", default=20, limits=(2, 100),
            ),
            Parameter(
                "slices", Kind.INTEGER, "Number of slices", "The first is at the antenna.", default=41, advanced=True,
                limits=(2, 201),
            ),
            _FREQUENCY,
            Parameter(
                "keep_phase", Kind.FLAG, "Keep the phase", "Write complex slices, not their amplitude.", advanced=True,
            ),
            Parameter(
                "keep_background", Kind.FLAG, "Keep the background", "For scans that have had it removed already.",
                advanced=True,
            ),
            Parameter(
                "out", Kind.FOLDER_OUT, "Depth stacks", "It gets NAME_stack.tif for each scan, and depths.csv.",
                required=True,
            ),
        ),
        returns="holograms:FocusResult",
    ),
    Job(
        "calibrate-depths", "Calibrate radar depths", GROUP,
        "Learns from scans of objects at known depths how your radar sees depth in your soil, and measures the error "
        "on objects that it leaves out. Put the result in a folder of scans as calibration.json to use it for them.",
        "holograms.calibrate_depths:calibrate_depths",
        (
            replace(_SCANS, help="Imported scans of three objects or more, each at two depths or more."),
            Parameter(
                "depths", Kind.TABLE, "Known depths",
                "A table of scan, object and depth_cm, from the antenna to the object's top. "
                "Default: from names like in_bas_01_A (4 cm) and in_low_01_A (8 cm).",
            ),
            PERMITTIVITY,
            Parameter(
                "out", Kind.FILE_OUT, "Calibration", "The JSON file to write.", required=True, suffixes=(".json",),
                lasting="calibration",
            ),
        ),
        returns="holograms:DepthCalibrationResult",
    ),
    Job(
        "fuse-holograms", "Fuse objects with soils", GROUP,
        "Makes a data set of every object in every soil, and of bare soil, with COCO classes, boxes and masks, "
        "and the benchmark's four splits.",
        "holograms.fuse_holograms:fuse_holograms",
        (
            _LIBRARY, _OBJECTS, _ALPHA, PERMITTIVITY,
            Parameter(
                "buried", Kind.FILE, "Scan of a really buried object", "Alpha is fitted to it.", advanced=True,
                suffixes=(".tif", ".tiff", ".npy"),
            ),
            Parameter("buried_object", Kind.TEXT, "Its object in air", "The name of that scan.", advanced=True),
            Parameter("buried_soil", Kind.TEXT, "Its soil, bare", "The name of that scan.", advanced=True),
            Parameter(
                "randomise", Kind.FLAG, "Randomise gain and phase",
                "Of each scan. As recorded, they follow the hour, which gives the object away.",
            ),
            Parameter(
                "move", Kind.FLAG, "Move the objects",
                "Put each anywhere in its scan, without the echo of the room that it was scanned in.",
            ),
            Parameter("count", Kind.INTEGER, "Samples", "Drawn at random. Default: all.", limits=(1, 500_000)),
            Parameter(
                "write", Kind.CHOICE, "Samples to write",
                "none: they are made on demand. 2d: a complex GeoTIFF each. 3d: also its depth stack and mask.",
                default="none", choices=("none", "2d", "3d"),
            ),
            SEED,
            Parameter("out", Kind.FOLDER_OUT, "Data set", "A new or empty folder.", required=True),
        ),
        returns="holograms:FuseResult",
    ),
    Job(
        "score-holograms", "Score hologram predictions", GROUP,
        "Scores any model's classes, boxes and masks on a split of a fused data set, beside what guessing scores.",
        "holograms.score_holograms:score_holograms",
        (
            Parameter(
                "data", Kind.FOLDER, "Data set", "The folder that fuse-holograms wrote.", required=True,
                positional=True,
            ),
            Parameter(
                "predictions", Kind.FILE, "Predictions",
                "A JSON list in the form of COCO's results. Each entry has an image_id, and any of class or "
                "category_id, p_mine, bbox, segmentation and score.",
                required=True, suffixes=(".json",),
            ),
            Parameter(
                "split", Kind.CHOICE, "Split",
                "strict: unseen objects in unseen soil. mine, kind and object: the paper's three, which share soils.",
                default="strict", choices=("strict", "mine", "kind", "object"),
            ),
            Parameter("out", Kind.FILE_OUT, "Report", "With the figures for each object.", suffixes=(".html",)),
        ),
        returns="holograms:BenchmarkResult",
    ),
    Job(
        "train-holograms", "Train a hologram classifier", GROUP,
        "Trains a classifier and a locator on objects fused with soils, and tests them beside the published networks "
        "on objects and soil that they have not seen. Run it again with the same settings to resume after a stop.",
        "holograms.training.job:train_holograms",
        (
            _LIBRARY, _OBJECTS, _ALPHA, PERMITTIVITY,
            Parameter(
                "steps", Kind.INTEGER, "Training steps", "Batches for the classifier, and for the locator.",
                default=900, advanced=True, limits=(1, 1_000_000),
            ),
            Parameter(
                "baseline_steps", Kind.INTEGER, "Training steps for the baselines",
                "Batches for each published network. They take most of the time, and 0 leaves them out.", default=900,
                limits=(0, 1_000_000),
            ),
            Parameter("credit", Kind.TEXT, "Credit", "Who made the scans. It is stored in the model.", advanced=True),
            SEED,
            Parameter(
                "out", Kind.FILE_OUT, "Model", "The ONNX file to write.", required=True, suffixes=(".onnx",),
                lasting="hologram-model",
            ),
            REPORT,
        ),
        returns="holograms:HologramTrainingResult",
    ),
    Job(
        "classify-holograms", "Classify holograms", GROUP,
        "Puts scans into a survey, each with a verdict and what that is worth. The shipped model is no better than "
        "chance on field scans, so its verdict is always 'undecided'. No model rules out a mine.",
        "holograms.classify_holograms:classify_holograms",
        (
            _SCANS,
            Parameter(
                "model", Kind.FILE, "Model", "One from train-holograms. Default: the shipped one.", advanced=True,
                suffixes=(".onnx",),
            ),
            replace(PERMITTIVITY, help=f"For the depth and the picture only. {PERMITTIVITY.help}"),
            NEW_SETTINGS,
            replace(SURVEY_OUT, layers=tuple(layer for layer in SURVEY_OUT.layers if layer[0] != "gaps")),
        ),
        returns="survey:SurveyResult", sources="holograms.scans:list_scans",
    ),
)
