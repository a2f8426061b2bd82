"""Jobs for sidescan sonar."""

from dataclasses import replace

from .detectors import SEED
from .photos import _BOUNDARY, GSD, MIN_SCORE, MODEL, SCHEDULER
from .review import _CONTACT, _FOLDER, SURVEY, SURVEY_OUT, WHO
from .spec import NEW_SETTINGS, Job, Kind, Parameter

GROUP = "Sidescan sonar"

# fmt: off
_NAVIGATION = (
    Parameter(
        "crs", Kind.TEXT, "Coordinate system of the navigation",
        "Such as EPSG:32619. XTF files that navigate in metres do not say which grid they use.",
    ),
    Parameter(
        "layback", Kind.NUMBER, "Layback (m)",
        "How far the sonar was behind the recorded position, over the ground. It replaces the files' own layback.",
        limits=(-100, 5000),
    ),
    Parameter(
        "offset", Kind.NUMBER, "Offset to starboard (m)",
        "How far the sonar was to starboard of the recorded position. It replaces the files' own offsets.",
        advanced=True, limits=(-100, 100),
    ),
    Parameter(
        "heading", Kind.CHOICE, "Heading from",
        "compass: the sonar's recorded heading, where it has one. course: its track over the ground.",
        default="compass", choices=("compass", "course"), advanced=True,
    ),
    Parameter(
        "frequency", Kind.NUMBER, "Frequency (kHz)",
        "For files with several, the nearest is used. Default: the highest.",
        advanced=True, limits=(1, 10_000),
    ),
)
_SIGHTING = (
    _CONTACT,
    Parameter(
        "sighting", Kind.INTEGER, "Sighting", "Its feature id. Default: the contact's best.", limits=(1, 2**31 - 1),
    ),
    _FOLDER,
)

JOBS = (
    Job(
        "detect-sonar", "Detect objects in sidescan sonar", GROUP,
        "Searches sonar records for man-made objects of any kind, measures them by their shadows, and fuses the "
        "passes over one object into one contact. The coverage layer shows the swaths, and the gap under the "
        "vehicle. Seabed with no contact is not known to be safe.",
        "sonar.detect:detect_sonar",
        (
            Parameter(
                "records", Kind.FILE_OR_FOLDER, "Sonar file or folder",
                "XTF files, georeferenced mosaics, or waterfall pictures in any palette. Sub-folders are included.",
                required=True, positional=True,
            ),
            *_NAVIGATION,
            _BOUNDARY,
            replace(MODEL, help=MODEL.help.replace("PFM-1", "sonar")),
            replace(MIN_SCORE, help=MIN_SCORE.help.replace("mines", "objects").replace("leaves", "rocks")),
            replace(GSD, help="For plain pictures. Without it nothing in them is measured.", limits=(0.2, 100)),
            Parameter(
                "shadows", Kind.CHOICE, "Shadows in pictures are",
                "light is for negatives, like paper records. auto tells from each picture.",
                default="auto", choices=("auto", "dark", "light"), advanced=True,
            ),
            Parameter(
                "position_error", Kind.NUMBER, "Navigation error (m)",
                "The radius that holds 95 % of the errors in the recorded positions, or in a mosaic's.",
                default=2.5, advanced=True, limits=(0.01, 1000),
            ),
            SCHEDULER,
            NEW_SETTINGS,
            SURVEY_OUT,
        ),
        returns="survey:SurveyResult", sources="sonar.detect:files_in",
    ),
    Job(
        "mosaic-sonar", "Make a sidescan mosaic", GROUP,
        "Lays XTF files on the map as one GeoTIFF, corrected for slant range, layback and gain.",
        "sonar.mosaic:mosaic_sonar",
        (
            Parameter(
                "records", Kind.FILE_OR_FOLDER, "XTF file or folder", "Sub-folders are included.", required=True,
                positional=True,
            ),
            *_NAVIGATION,
            replace(GSD, help="Default: 4, or more for a sonar that samples coarsely.", limits=(1, 500)),
            Parameter(
                "out", Kind.RASTER_OUT, "Mosaic", "The GeoTIFF to write.", required=True, suffixes=(".tif", ".tiff"),
                lasting="mosaic",
            ),
        ),
        returns="sonar:SonarMosaicResult",
    ),
    Job(
        "simulate-sonar", "Simulate sidescan sonar", GROUP,
        "Ray-traces man-made objects among rocks, fish and interference, as a YOLO data set or as an XTF survey "
        "with its truth.",
        "sonar.simulation.job:simulate_sonar",
        (
            Parameter(
                "count", Kind.INTEGER, "Number of images, or of a survey's objects",
                "Each image holds about seven objects. Default: 2000 images, or an object for each 12 m of line.",
                limits=(1, 200_000),
            ),
            Parameter(
                "ground", Kind.FOLDER, "Waterfalls of your seabed",
                "Pictures of whole swaths to render onto, in place of made-up seabed. They must show no objects, "
                "or have label files that mark them.",
            ),
            Parameter(
                "mesh", Kind.FILE_OR_FOLDER, "Meshes of your own objects",
                "STL, OBJ, PLY or GLB, in metres. Each is a kind, named after its file.", advanced=True,
            ),
            Parameter(
                "object_size", Kind.NUMBER, "Length of your objects (cm)", "For meshes that are not in metres.",
                advanced=True, limits=(10, 10_000),
            ),
            Parameter(
                "kinds", Kind.TEXT, "Kinds of object", "Names separated by commas, such as 'cone, tyre'. Default: all.",
                advanced=True,
            ),
            Parameter("leave_out", Kind.TEXT, "Kinds to leave out", "Names separated by commas.", advanced=True),
            Parameter("survey", Kind.FLAG, "Write an XTF survey", "Lines on opposite headings, and truth.csv."),
            Parameter("lines", Kind.INTEGER, "Survey: lines", "One file each.", default=2, limits=(1, 100)),
            Parameter(
                "line_length", Kind.NUMBER, "Survey: length of a line (m)", "It is run at 1 m/s.", default=80,
                limits=(20, 10_000),
            ),
            Parameter(
                "range", Kind.NUMBER, "Survey: range (m)", "To each side.", default=30, advanced=True, limits=(15, 75),
            ),
            Parameter(
                "layback", Kind.NUMBER, "Survey: layback (m)", "How far the sonar trails the antenna.", default=15,
                advanced=True, limits=(0, 500),
            ),
            SEED,
            Parameter("out", Kind.FOLDER_OUT, "Data set or survey", "A new or empty folder.", required=True),
        ),
        returns="sonar:SonarSimulationResult",
    ),
    Job(
        "show-waterfall", "Show a contact's waterfall", GROUP,
        "Cuts out the pings round a sonar contact, as they were recorded, with the bottom track.",
        "sonar.waterfall_jobs:show_waterfall",
        (
            SURVEY, *_SIGHTING,
            Parameter("out", Kind.FILE_OUT, "Waterfall", "The file to write.", required=True, suffixes=(".json",)),
        ),
        hidden=True,
    ),
    Job(
        "correct-bottom", "Correct a bottom track", GROUP,
        "Sets the seabed's range over some pings of a contact's line. It is kept in a file beside the line.",
        "sonar.waterfall_jobs:correct_bottom",
        (
            SURVEY, *_SIGHTING,
            Parameter(
                "points", Kind.TEXT, "Points",
                "Each is a ping, counted from 0, and a slant range in metres, like '120 4.5; 180 4.75'. "
                "Without them, the latest correction is taken back.",
            ),
        ),
        hidden=True,
    ),
    Job(
        "measure-shadow", "Measure a shadow", GROUP,
        "Sets a sonar contact's height from the ends of its shadow. Later runs keep it.",
        "sonar.waterfall_jobs:measure_shadow",
        (
            replace(SURVEY, changed=True), *_SIGHTING,
            Parameter("ping", Kind.INTEGER, "Ping", "Counted from 0.", required=True, limits=(0, 2**31 - 1)),
            Parameter("start", Kind.NUMBER, "Start (m)", "The shadow's nearer range.", required=True, limits=(0, 1000)),
            Parameter("end", Kind.NUMBER, "End (m)", "The shadow's farther range.", required=True, limits=(0, 1000)),
            WHO,
        ),
        hidden=True, returns="sonar:ShadowResult",
    ),
)
