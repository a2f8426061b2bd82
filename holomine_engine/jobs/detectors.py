"""Jobs that make training data, and train and test detectors."""

from dataclasses import replace

from .photos import GSD, MIN_SCORE, MODEL
from .spec import Job, Kind, Parameter

GROUP = "Detectors"

# fmt: off
_DATA = Parameter(
    "data", Kind.FOLDER, "Labelled images",
    "A YOLO or Pascal VOC data set, with one sub-folder for each flight or site.", required=True, positional=True,
)
_CLASSES = Parameter(
    "classes", Kind.TEXT, "Class names",
    "Names of YOLO classes 0, 1 and so on, separated by commas, where the data set has no classes.txt or data.yaml.",
)
SEED = Parameter(
    "seed", Kind.INTEGER, "Random seed", "Change it for another random draw.", default=0, advanced=True,
    limits=(0, 2**31 - 1),
)
_SENSOR = Parameter(
    "sensor", Kind.CHOICE, "Sensor",
    "What made the images. Default: what the model or the data set says, or else photos.",
    choices=("photos", "sonar"),
)
_OBJECT_SIZE = Parameter(
    "object_size", Kind.NUMBER, "Length of the object (cm)",
    "The real length of the object. A PFM-1 is 12 cm long.", limits=(1, 2000),
)

JOBS = (
    Job(
        "simulate-photos", "Simulate training photos", GROUP,
        "Renders five classes of ordnance, or your own, among plants, stones and litter, as a YOLO data set.",
        "photos.simulation.dataset:simulate_photos",
        (
            Parameter(
                "ground", Kind.FOLDER, "Photos of your ground",
                "Photos to render onto, beside made-up ground. They must show no mines, "
                "or have label files that mark them.",
            ),
            Parameter(
                "count", Kind.INTEGER, "Number of images", "Each holds about ten objects.", default=2000,
                limits=(1, 200_000),
            ),
            Parameter(
                "mesh", Kind.FILE, "Mesh of other ordnance", "Rendered in place of the five classes.", advanced=True,
                suffixes=(".stl", ".obj", ".ply", ".glb"),
            ),
            Parameter(
                "cutouts", Kind.FOLDER, "Cut-outs of other ordnance",
                "PNG pictures with a transparent background, rendered in place of the five classes.",
                advanced=True,
            ),
            Parameter(
                "class_name", Kind.TEXT, "Class name",
                "The name of the mesh or cut-outs, or one of the five classes to render alone.", advanced=True,
            ),
            replace(_OBJECT_SIZE, advanced=True),
            SEED,
            Parameter("out", Kind.FOLDER_OUT, "Data set", "A new or empty folder.", required=True),
        ),
        returns="detectors:SimulationResult",
    ),
    Job(
        "train-detector", "Train a detector", GROUP,
        "Trains a detector and writes it as one ONNX file. A whole site is held out to set its threshold. "
        "Run it again with the same settings to resume after a stop.",
        "detectors.train:train_detector",
        (
            _DATA,
            Parameter(
                "extra_data", Kind.FOLDER, "More labelled images", "A second data set, such as simulated photos.",
            ),
            _CLASSES,
            _SENSOR,
            Parameter(
                "only", Kind.TEXT, "Classes to learn",
                "Names separated by commas. The rest count as background. Without them, a sonar model learns "
                "all classes as one.",
                advanced=True,
            ),
            Parameter(
                "start", Kind.CHOICE, "Start from",
                "shipped: the photo or sonar model. backbone: ImageNet weights, downloaded once. "
                "scratch: random weights.",
                default="shipped", choices=("shipped", "backbone", "scratch"),
            ),
            Parameter(
                "weights", Kind.FILE, "Or start from your own weights",
                "A model from train-detector, or an Ultralytics .pt file.", advanced=True, suffixes=(".onnx", ".pt"),
            ),
            replace(
                _OBJECT_SIZE,
                help="The real length of the typical object. With it, photos are searched at one scale, "
                "which is faster.",
            ),
            Parameter(
                "hold_out", Kind.TEXT, "Sites to hold out",
                "Sub-folders, separated by commas, that set the threshold and are not trained on. "
                "Default: the site nearest to a fifth of the objects.",
                advanced=True,
            ),
            Parameter(
                "steps", Kind.INTEGER, "Training steps", "Batches of crops for the scout, "
                "the network that sweeps whole pictures.",
                default=1500, limits=(1, 10_000_000),
            ),
            Parameter(
                "judge_steps", Kind.INTEGER, "Training steps for the judge",
                "Batches for the network that checks each candidate. 0 makes a model without one. Default: "
                "as many as the scout's.",
                advanced=True, limits=(0, 10_000_000),
            ),
            Parameter(
                "recall", Kind.NUMBER, "Recall to aim for",
                "The threshold is set to find this share of the held-out objects.", default=0.95, advanced=True,
                limits=(0.1, 1),
            ),
            Parameter(
                "threshold", Kind.NUMBER, "Or the threshold itself",
                "The model's default minimum score, where you have measured it in another way.", advanced=True,
                limits=(0.01, 1),
            ),
            Parameter("credit", Kind.TEXT, "Credit", "Who made the data. It is stored in the model.", advanced=True),
            SEED,
            Parameter("out", Kind.FILE_OUT, "Model", "The ONNX file to write.", required=True, suffixes=(".onnx",)),
        ),
        returns="detectors:TrainingResult",
    ),
    Job(
        "evaluate-detector", "Evaluate a detector", GROUP,
        "Scores a detector on labelled images, shows what it missed, and checks that it was not trained on them.",
        "detectors.evaluate:evaluate_detector",
        (
            _DATA, _CLASSES, _SENSOR,
            replace(MODEL, advanced=False, help=MODEL.help.replace("model.", "model for the sensor.")), MIN_SCORE,
            replace(GSD, help="The images' scale. Without it they are searched at several, and areas are unknown."),
            Parameter("out", Kind.FILE_OUT, "Report", "The HTML file to write.", required=True, suffixes=(".html",)),
        ),
        returns="detectors:EvaluationResult",
    ),
)
