"""Jobs about HoloMine itself."""

from .spec import Job, Kind, Parameter

GROUP = "Engine"

# fmt: off
JOBS = (
    Job(
        "set-up-engine", "Set up engine", GROUP,
        "Installs the engine's own Python and libraries for this user, and tests them. It needs no administrator. "
        "If it is stopped, run it again: an engine that works stays as it is until the new one does.",
        "installing.job:set_up_engine",
        (
            Parameter("training", Kind.FLAG, "Training libraries", "Only for training models. They take gigabytes."),
            Parameter("bundle", Kind.FOLDER, "Bundle", "For a computer with no network: the folder from make bundle."),
            Parameter("dask", Kind.FLAG, "Dask", "Only for sharing work with a cluster.", advanced=True),
            Parameter(
                "folder", Kind.FOLDER, "Install in",
                "Default: your own folder for programs' data. Choose a short path if Windows finds one too long.",
                advanced=True,
            ),
        ),
        makes_engine=True, returns="upkeep:SetUpResult",
    ),
    Job(
        "doctor", "Check the engine", GROUP,
        "Lists the engine's versions and devices, tests that each part works, and says what to do about each failure.",
        "sample.doctor:doctor", (),
    ),
    Job(
        "make-sample", "Make sample data", GROUP,
        "Makes up inputs for every part of HoloMine and runs the jobs on them. Open sample project shows the result.",
        "sample.job:make_sample",
        (
            Parameter("only_photos", Kind.FLAG, "Only the photos", "The inputs of the tutorial. No job is run."),
            Parameter("out", Kind.FOLDER_OUT, "Folder", "A new or empty one.", required=True),
        ),
    ),
)
