"""Jobs that plan a drone flight, and show its photos on the map."""

from ..results.flights import FlightPlanResult
from .photos import GROUP, MODEL, SOUGHT
from .review import FLIGHT
from .spec import Job, Kind, Parameter

# fmt: off
_SURVEY = Parameter(
    "survey", Kind.SURVEY, "Survey", "The survey's GeoPackage.", required=True, positional=True, suffixes=(".gpkg",),
)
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
                required=True, suffixes=(".kml", ".kmz"),
            ),
        ),
        returns=FlightPlanResult,
    ),
    Job(
        "drape-photo", "Drape a photo on the map", GROUP,
        "Lays one photo of a survey on the ground, as the survey placed it. The coverage and sightings layers have "
        "an action that does this with a click.",
        "photos.drape:drape_photo",
        (
            _SURVEY,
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
