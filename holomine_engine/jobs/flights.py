"""Jobs of a drone team's day: planning the flight, seeing its photos on the map, searching by eye and reporting."""

from dataclasses import replace

from .photos import GROUP, MODEL, SOUGHT
from .review import FLIGHT, SURVEY
from .review import GROUP as REVIEW
from .spec import Job, Kind, Parameter

# fmt: off
_MOVED = Parameter("folder", Kind.FOLDER, "Folder of photos", "Needed if the photos have moved.", advanced=True)

JOBS = (
    Job(
        "plan-flight", "Plan a drone flight", GROUP,
        "Works out the greatest height and speed, and the overlap, at which the detector still works with your camera. "
        "It writes a DJI mission for each battery, or plain flight lines. It knows nothing of trees or wires, and no "
        "aircraft has flown its missions yet.",
        "photos.plan_flight:plan_flight",
        (
            Parameter("area", Kind.POLYGONS, "Area", "Polygons to fly over.", required=True, positional=True),
            Parameter("photo", Kind.FILE, "A photo from the camera", "Unedited, so that its tags are intact."),
            Parameter(
                "camera", Kind.TEXT, "Or the camera (width, height, focal length)",
                "Pixels across, pixels down and the 35 mm equivalent focal length, such as '5280, 3956, 24'.",
            ),
            replace(
                SURVEY, name="gaps_of", label="Only the gaps of this survey", required=False, positional=False,
                help="Fly only the parts of the area that it has not imaged.",
            ),
            Parameter(
                "dem", Kind.RASTER, "Terrain model",
                "The mission follows it. It must cover the area and the way from the take-off point.",
            ),
            Parameter(
                "takeoff", Kind.TEXT, "Take-off point (longitude, latitude)",
                "Such as '36.230112, 49.990321'. A mission's heights are measured from there.",
            ),
            Parameter(
                "relief", Kind.NUMBER, "Or, for level ground, the relief (m)",
                "The most that the ground lies above or below the take-off point. A low mission needs this or a "
                "terrain model.",
                limits=(0, 9000),
            ),
            Parameter(
                "drone", Kind.CHOICE, "DJI aircraft", "Default: the one that took the photo, or else M3E.",
                choices=("M3E", "M3T", "M3M", "M30", "M30T", "M3D", "M3TD", "M4E"),
            ),
            Parameter(
                "battery", Kind.NUMBER, "Flying time on one battery (minutes)",
                "From take-off to landing. Leave out the reserve that you want to land with.",
                default=20, limits=(2, 120),
            ),
            Parameter(
                "return_height", Kind.NUMBER, "Return height (m)",
                "The drone flies out and home this far above the highest ground. It must clear trees and masts.",
                default=40, advanced=True, limits=(20, 500),
            ),
            Parameter(
                "views", Kind.INTEGER, "Views of each spot", "The minimum number of photos that show each spot.",
                default=4, advanced=True, limits=(2, 30),
            ),
            Parameter(
                "shutter", Kind.NUMBER, "Shutter speed (1/s)", "1000 means 1/1000 s. Set the same on the camera.",
                default=1000, advanced=True, limits=(30, 32000),
            ),
            Parameter(
                "interval", Kind.NUMBER, "Time between photos (s)", "The shortest that the camera can keep up.",
                default=2, advanced=True, limits=(0.1, 60),
            ),
            MODEL,
            SOUGHT,
            Parameter(
                "out", Kind.FILE_OUT, "Flight plan",
                "A .kmz is a DJI mission; more batteries give NAME-2.kmz and so on. A .kml holds only the lines.",
                required=True, suffixes=(".kml", ".kmz"), lasting="flight",
            ),
        ),
        returns="flights:FlightPlanResult",
    ),
    Job(
        "mosaic-photos", "Make a mosaic of the photos", GROUP,
        "Joins a survey's photos into one picture of the ground, to find your way by. It is too coarse to search for "
        "mines. Run it again after a new flight: only the new photos are read.",
        "photos.mosaic.job:mosaic_photos",
        (
            SURVEY,
            Parameter(
                "resolution", Kind.NUMBER, "Resolution (cm a pixel)",
                "Default: 3 to 5 cm, or more for coarse photos or a very large task.",
                advanced=True, limits=(0.2, 1000),
            ),
            _MOVED,
            Parameter(
                "out", Kind.RASTER_OUT, "Mosaic", "The cloud-optimised GeoTIFF to write.", required=True,
                suffixes=(".tif", ".tiff"), lasting="mosaic",
                counts=(("photos_missing", "Number of photos that could not be read"),),
            ),
        ),
        returns="flights:MosaicResult",
    ),
    Job(
        "plan-eye-search", "Plan a search by eye", REVIEW,
        "Lists the next parts of photos to look at, so that all the ground that nobody has inspected is seen once.",
        "photos.by_eye.job:plan_eye_search",
        (
            SURVEY,
            Parameter("width", Kind.INTEGER, "Screen width (px)", "For the photo.", default=1920, limits=(100, 4000)),
            Parameter("height", Kind.INTEGER, "Screen height (px)", "For the photo.", default=1000, limits=(100, 4000)),
            Parameter("east", Kind.NUMBER, "Start: east (m)", "In the survey's system.", limits=(-1e9, 1e9)),
            Parameter("north", Kind.NUMBER, "Start: north (m)", "In the survey's system.", limits=(-1e9, 1e9)),
            Parameter("out", Kind.FILE_OUT, "Screens", "The JSON file to write.", required=True, suffixes=(".json",)),
        ),
        hidden=True,
        returns="flights:EyeSearchResult",
    ),
    Job(
        "report-survey", "Write a survey report as a table", REVIEW,
        "Writes what was flown, imaged, inspected, found and proposed, and by whom, as a table for a national "
        "database. In QGIS, Print a survey report also makes the PDF.",
        "reporting.job:report_survey",
        (
            SURVEY,
            Parameter(
                "areas", Kind.POLYGONS, "Proposed areas", "From Draft hazard areas, or polygons of your own."
            ),
            Parameter("title", Kind.TEXT, "Title", "The task's name. Default: the survey's file name."),
            Parameter("approved_by", Kind.TEXT, "Approved by", "Without a name, the report is marked as a draft."),
            Parameter(
                "out", Kind.FILE_OUT, "Table", "The workbook to write.", required=True, suffixes=(".xlsx",),
                lasting="report",
            ),
        ),
        hidden=True,
        returns="report:SurveyReportResult",
    ),
    Job(
        "drape-photo", "Drape a photo on the map", GROUP,
        "Lays one photo of a survey on the ground, as the survey placed it. The coverage and sightings layers have "
        "an action that does this with a click.",
        "photos.drape:drape_photo",
        (
            SURVEY,
            Parameter("source", Kind.TEXT, "Photo", "As the survey's source field names it.", required=True),
            FLIGHT,
            _MOVED,
            Parameter(
                "out", Kind.RASTER_OUT, "Draped photo", "The GeoTIFF to write.", required=True,
                suffixes=(".tif", ".tiff"),
            ),
        ),
    ),
)
