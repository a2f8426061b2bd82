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
FLIGHT = Parameter("flight", Kind.TEXT, "Flight", "Needed if several flights have such an image.", advanced=True)
_X = Parameter("x", Kind.NUMBER, "Column (px)", "From the image's left edge.", required=True, limits=_PIXELS)
_Y = Parameter("y", Kind.NUMBER, "Row (px)", "From the image's top edge.", required=True, limits=_PIXELS)
_CONTACT = Parameter("contact", Kind.TEXT, "Contact", "Its id.", required=True)

_MADE = (("contact_id", "The contact that was made or kept"),)
SURVEY_OUT = Parameter(
    "out", Kind.SURVEY_OUT, "Survey",
    "The task's GeoPackage. New images are added to it as a flight, and known ones are searched again. Its other "
    "flights, all decisions and your own layers stay.",
    required=True, suffixes=(".gpkg",), lasting="survey",
    layers=(
        ("contacts", "points"), ("sightings", "points"), ("gaps", "polygons"), ("inspected_ground", "polygons"),
        ("coverage", "polygons"),
    ),
    counts=(("contact_count", "Number of contacts"), ("not_imaged", "Number of inputs not imaged well enough")),
)

JOBS = (
    Job(
        "merge-surveys", "Merge surveys", GROUP,
        "Joins the flights of several surveys, and copies of one survey that were reviewed apart. Where people "
        "disagree, the more cautious status stands and the contact is marked as disputed.",
        "review.merging.job:merge_surveys",
        (
            replace(SURVEY, name="surveys", label="Surveys", help="They are not changed.", multiple=True),
            replace(
                SURVEY_OUT, label="Merged survey", help="A new GeoPackage, or a survey to merge the others into.",
                lasting="merged", counts=(SURVEY_OUT.counts[0], ("disputed_count", "Number of disputed contacts")),
            ),
        ),
        returns="survey:MergeResult",
    ),
    Job(
        "remove-flight", "Remove a flight from a survey", GROUP,
        "Takes out a flight's coverage, and the contacts that only it saw. Contacts that people decided on or wrote on "
        "stay. It says what it takes out, and deletes no image.",
        "review.remove_flight:remove_flight",
        (
            replace(SURVEY, changed=True),
            Parameter(
                "flight", Kind.TEXT, "Flight", "As the coverage layer's flight field names it.", required=True,
                parent="survey",
            ),
            Parameter("dry_run", Kind.FLAG, "Only say what would be taken out", "The survey is not changed."),
        ),
        returns="survey:SurveyResult",
    ),
    Job(
        "export-training-set", "Export a training set", GROUP,
        "Cuts tiles round confirmed and added objects, and round rejected contacts as hard negatives, for "
        "train-detector. Each survey becomes one site of the data set.",
        "review.training_set:export_training_set",
        (
            SURVEY, _FOLDER,
            Parameter("out", Kind.FOLDER_OUT, "Data set", "A new folder, or one with other sites.", required=True),
        ),
        returns="survey:TrainingSetResult",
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
                required=True, suffixes=(".gpkg",), lasting="changes",
                layers=(("contacts", "points"), ("coverage", "polygons")),
                counts=(
                    ("new_count", "Number of new contacts"), ("unchanged_count", "Number unchanged"),
                    ("not_seen_count", "Number not seen again"), ("not_imaged_count", "Number not imaged again"),
                ),
            ),
        ),
        returns="survey:ComparisonResult",
    ),
    Job(
        "add-contact", "Add a missed object", GROUP,
        "Adds a confirmed contact at a pixel of one of the survey's images, and marks it in the other images that "
        "show it. If the survey has that object already, it is confirmed.",
        "review.adding:add_contact",
        (
            SURVEY, _SOURCE, FLIGHT, _X, _Y,
            Parameter("width", Kind.NUMBER, "Width (px)", "Default: as the class's other boxes.", limits=(1, 20_000)),
            Parameter("height", Kind.NUMBER, "Height (px)", "Default: as the class's other boxes.", limits=(1, 20_000)),
            Parameter("class_name", Kind.TEXT, "Class", "What the object is.", required=True),
            WHO, _FOLDER,
        ),
        hidden=True, returns="survey:ContactResult", texts=_MADE,
    ),
    Job(
        "merge-contacts", "Merge two contacts", GROUP, "The one with the more cautious status keeps its id.",
        "review.edits:merge_contacts", (SURVEY, _CONTACT, replace(_CONTACT, name="other", label="Other contact"), WHO),
        hidden=True, returns="survey:ContactResult", texts=_MADE,
    ),
    Job(
        "split-contact", "Split a contact", GROUP, "Moves some of its sightings to a new, unreviewed contact.",
        "review.edits:split_contact",
        (
            SURVEY, _CONTACT,
            Parameter("sightings", Kind.INTEGER, "Sightings to move", "Their feature ids.", multiple=True),
            WHO,
        ),
        hidden=True, returns="survey:ContactResult", texts=_MADE,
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
            SURVEY, _SOURCE, FLIGHT, *(replace(axis, required=False, default=0) for axis in (_X, _Y)), _FOLDER,
            Parameter(
                "out", Kind.FILE_OUT, "Picture", "The file to write.", required=True, suffixes=(".jpg", ".bmp", ".png"),
                counts=(
                    ("left", "First column"), ("top", "First row"), ("width", "Width of the whole image"),
                    ("height", "Height of the whole image"),
                ),
            ),
        ),
        hidden=True, returns="survey:WindowResult",
    ),
    Job(
        "show-views", "Show a contact's other views", GROUP,
        "Cuts the contact's spot out of each image that shows it and in which it was not seen.",
        "review.windows:show_views",
        (
            SURVEY, _CONTACT, _FOLDER,
            Parameter("out", Kind.FILE_OUT, "Views", "The file to write.", required=True, suffixes=(".json",)),
        ),
        hidden=True,
    ),
)
