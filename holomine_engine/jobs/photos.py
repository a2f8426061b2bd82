"""Jobs that turn a drone's pictures into a survey."""

from dataclasses import replace

from .review import SURVEY_OUT
from .spec import NEW_SETTINGS, Job, Kind, Parameter

GROUP = "Drone photos"

# fmt: off
MODEL = Parameter(
    "model", Kind.FILE, "Detector",
    "A model from train-detector, or any Ultralytics detection model exported to ONNX. Default: "
    "the shipped model.",
    advanced=True, suffixes=(".onnx",),
)
MIN_SCORE = Parameter(
    "min_score", Kind.NUMBER, "Minimum score",
    "Sightings below this score are dropped. Lower finds more mines, and more leaves. Default: the model's own.",
    advanced=True, limits=(0.01, 1),
)
SOUGHT = Parameter(
    "classes", Kind.TEXT, "Classes to search for",
    "Names separated by commas, such as 'AT mine, projectile'. The smallest decides which resolution is fine enough. "
    "Default: all. The shipped model has PFM-1, AP mine, AT mine, submunition and projectile.",
    advanced=True,
)
GSD = Parameter(
    "gsd", Kind.NUMBER, "Ground resolution (cm a pixel)",
    "For pictures whose tags give no scale. Without it they are searched at several scales.",
    advanced=True, limits=(0.005, 100),
)
_FOLDER = Parameter(
    "folder", Kind.FOLDER, "Folder of photos", "JPEG, TIFF, PNG or HEIC photos. Sub-folders are included.",
    required=True, positional=True,
)
_BOUNDARY = Parameter(
    "boundary", Kind.POLYGONS, "Task boundary",
    "Polygons of the area to survey. The parts that were not imaged well enough are drawn as gaps.",
)
_PLACING = (
    Parameter(
        "height", Kind.NUMBER, "Height above ground (m)",
        "The camera's height in every photo. It replaces the photos' own height tags. Give it only if you are sure: "
        "photos that match no other then count as imaged.",
        limits=(0.2, 1000),
    ),
    Parameter(
        "dem", Kind.RASTER, "Terrain model",
        "Ground or surface elevation, in metres unless the file says feet. Use it on hilly ground.",
    ),
    _BOUNDARY,
    Parameter(
        "control", Kind.TEXT, "Control points (photo, x, y, longitude, latitude)",
        "A surveyed point and its pixel in a photo, such as 'DJI_0021.JPG, 1830, 940, 36.230112, 49.990321'. "
        "One removes the GPS shift that the flight's photos share. Several also check each other. "
        "'none' drops a flight's stored points.",
        advanced=True, multiple=True, repeated=True,
    ),
    Parameter(
        "takeoff_elevation", Kind.NUMBER, "Take-off elevation (m)",
        "The terrain model's elevation at the take-off point. For photos that give only an altitude, give the "
        "altitude that the drone showed on the ground.",
        advanced=True, limits=(-500, 9000),
    ),
    Parameter(
        "surveyed_base", Kind.FLAG, "The RTK base is surveyed",
        "The base station stood on a known point, or corrections came from a network. Otherwise error circles allow "
        "for a base that is 1.5 m off.",
        advanced=True,
    ),
    Parameter(
        "no_align", Kind.FLAG, "Do not align photos",
        "Place each photo from its own tags alone. Wrong compass tags are then not corrected.", advanced=True,
    ),
)
SCHEDULER = Parameter(
    "scheduler", Kind.TEXT, "Dask scheduler",
    "The address of a cluster to share the work with, such as tcp://server:8786. Its workers need the same HoloMine, "
    "and the inputs under the same paths.",
    advanced=True,
)
_WATCH = (
    Parameter(
        "watch", Kind.FLAG, "Watch the folder", "Update the survey as photos arrive, until you stop the job.",
        advanced=True,
    ),
    Parameter(
        "idle", Kind.NUMBER, "Stop watching after (minutes)", "Watch, and stop once no photo has come for this long.",
        advanced=True, limits=(0.01, 10_000),
    ),
)
_EXPORTS = (
    Parameter(
        "yolo", Kind.FOLDER_OUT, "YOLO label files", "Also write one YOLO text file a photo into this folder.",
        advanced=True,
    ),
    Parameter(
        "json", Kind.FILE_OUT, "JSON copy", "Also write the contacts, sightings and coverage as JSON.",
        advanced=True, suffixes=(".json",),
    ),
)

JOBS = (
    Job(
        "detect-photos", "Detect mines in drone photos", GROUP,
        "Searches each photo for mines and other ordnance, places what it finds on the map, and fuses the sightings "
        "of one object into one contact. The coverage layer shows which ground was imaged well enough. "
        "Ground with no contact is not known to be safe.",
        "photos.detect_photos:detect_photos",
        (_FOLDER, *_PLACING, MODEL, SOUGHT, MIN_SCORE, GSD, *_WATCH, SCHEDULER, NEW_SETTINGS, SURVEY_OUT, *_EXPORTS),
        returns="survey:SurveyResult", sources="photos.folder:files_in", clock="photos.arrivals:time_of",
    ),
    Job(
        "locate-boxes", "Locate boxes from another tool", GROUP,
        "Makes a survey from boxes that another detector, or a person, drew on the photos.",
        "photos.locate_boxes:locate_boxes",
        (
            _FOLDER,
            Parameter(
                "labels", Kind.FOLDER, "Folder of labels",
                "One YOLO NAME.txt or Pascal VOC NAME.xml a photo. A photo without one does not count as imaged.",
                required=True,
            ),
            *_PLACING,
            Parameter(
                "classes", Kind.TEXT, "Class names",
                "Names of classes 0, 1 and so on, separated by commas, where the labels have no classes.txt.",
                advanced=True,
            ),
            NEW_SETTINGS,
            SURVEY_OUT,
            *_EXPORTS,
        ),
        returns="survey:SurveyResult", sources="photos.folder:files_in", clock="photos.arrivals:time_of",
    ),
    Job(
        "detect-raster", "Detect mines in an orthomosaic", GROUP,
        "Searches an orthomosaic of any size for ordnance. Stitching blurs small objects and can lose them, "
        "so prefer the original photos where you have them. Ground with no contact is not known to be safe.",
        "photos.detect_raster:detect_raster",
        (
            Parameter(
                "raster", Kind.RASTER, "Orthomosaic", "An 8- or 16-bit colour raster in any coordinate system.",
                required=True, positional=True,
            ),
            replace(_BOUNDARY, help="Search only within these polygons. Objects on their edge are kept."),
            MODEL, SOUGHT, MIN_SCORE, GSD,
            Parameter(
                "position_error", Kind.NUMBER, "Position error of the orthomosaic (m)",
                "Its 95 % radius. The default is for a drone's own GPS; give less for RTK or ground control.",
                default=3.2, advanced=True, limits=(0.01, 1000),
            ),
            SCHEDULER,
            NEW_SETTINGS,
            SURVEY_OUT,
        ),
        returns="survey:SurveyResult", sources="files.disk:only_file",
    ),
)
