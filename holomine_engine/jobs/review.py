"""Jobs that follow from a review. The hidden ones are what the review panel runs."""

from dataclasses import replace

from .spec import Job, Kind, Parameter

GROUP = "Review"
_PIXELS = (0, 1e9)

# fmt: off
SURVEY = Parameter(
    "survey", Kind.SURVEY, "Survey", "The survey's GeoPackage, or any of its layers.", required=True, positional=True,
    suffixes=(".gpkg",),
)
WHO = Parameter("who", Kind.TEXT, "Your name", "It is recorded with each change.", required=True)
_FOLDER = Parameter("folder", Kind.FOLDER, "Folder of images", "Needed if the images have moved.", advanced=True)
_SOURCE = Parameter("source", Kind.TEXT, "Image", "As the survey's source field names it.", required=True)
_X = Parameter("x", Kind.NUMBER, "Column (px)", "From the image's left edge.", required=True, limits=_PIXELS)
_Y = Parameter("y", Kind.NUMBER, "Row (px)", "From the image's top edge.", required=True, limits=_PIXELS)
_CONTACT = Parameter("contact", Kind.TEXT, "Contact", "Its id.", required=True)

JOBS = (
    Job(
        "export-training-set", "Export a training set", GROUP,
        "Cuts tiles round confirmed and added objects, and round rejected contacts as hard negatives, for "
        "train-detector. Each survey becomes one site of the data set.",
        "review.training_set:export_training_set",
        (
            SURVEY, _FOLDER,
            Parameter("out", Kind.FOLDER_OUT, "Data set", "A new folder, or one with other sites.", required=True),
        ),
    ),
    Job(
        "compare-surveys", "Compare two surveys", GROUP,
        "Marks contacts as new, unchanged or not seen again. A contact counts as not seen again only if the new survey "
        "imaged all the ground on which it can lie. It may still be there.",
        "review.compare:compare_surveys",
        (
            replace(SURVEY, name="old", alias="OLD", label="Earlier survey"),
            replace(SURVEY, name="new", alias="NEW", label="Later survey"),
            Parameter(
                "out", Kind.SURVEY_OUT, "Comparison", "A new GeoPackage. It is a survey, and can be reviewed.",
                required=True, suffixes=(".gpkg",), layers=(("contacts", "points"), ("coverage", "polygons")),
                counts=(
                    ("new_count", "Number of new contacts"), ("unchanged_count", "Number unchanged"),
                    ("not_seen_count", "Number not seen again"), ("not_imaged_count", "Number not imaged again"),
                ),
            ),
        ),
    ),
    Job(
        "add-contact", "Add a missed object", GROUP,
        "Adds a confirmed contact at a pixel of one of the survey's images.",
        "review.edits:add_contact",
        (
            SURVEY, _SOURCE, _X, _Y,
            Parameter("width", Kind.NUMBER, "Width (px)", "Default: as the class's other boxes.", limits=(1, 20_000)),
            Parameter("height", Kind.NUMBER, "Height (px)", "Default: as the class's other boxes.", limits=(1, 20_000)),
            Parameter("class_name", Kind.TEXT, "Class", "What the object is.", required=True),
            WHO, _FOLDER,
        ),
        hidden=True,
    ),
    Job(
        "merge-contacts", "Merge two contacts", GROUP, "The one with the more cautious status keeps its id.",
        "review.edits:merge_contacts", (SURVEY, _CONTACT, replace(_CONTACT, name="other", label="Other contact"), WHO),
        hidden=True,
    ),
    Job(
        "split-contact", "Split a contact", GROUP, "Moves some of its sightings to a new, unreviewed contact.",
        "review.edits:split_contact",
        (
            SURVEY, _CONTACT,
            Parameter("sightings", Kind.INTEGER, "Sightings to move", "Their feature ids.", multiple=True),
            WHO,
        ),
        hidden=True,
    ),
    Job(
        "group-contacts", "Group look-alike contacts", GROUP, "Sorts all of a survey's contacts into groups again.",
        "review.edits:group_contacts", (SURVEY,), hidden=True,
    ),
    Job(
        "show-source", "Show an image of a survey", GROUP,
        "Writes one of the survey's images as the detector saw it or, if it is very large, the part round a pixel.",
        "review.windows:show_source",
        (
            SURVEY, _SOURCE, *(replace(axis, required=False, default=0) for axis in (_X, _Y)), _FOLDER,
            Parameter(
                "out", Kind.FILE_OUT, "Picture", "The file to write.", required=True, suffixes=(".jpg", ".bmp", ".png"),
                counts=(
                    ("left", "First column"), ("top", "First row"), ("width", "Width of the whole image"),
                    ("height", "Height of the whole image"),
                ),
            ),
        ),
        hidden=True,
    ),
)
