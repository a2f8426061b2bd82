"""Jobs about HoloMine itself."""

from .spec import Job, Kind, Parameter

GROUP = "HoloMine"

# fmt: off
JOBS = (
    Job(
        "doctor", "Check the engine", GROUP,
        "Lists the engine's versions and devices, tests that each part works, and says what to do about each failure.",
        "sample.doctor:doctor", (),
    ),
    Job(
        "make-sample", "Make sample data", GROUP,
        "Makes up inputs for every part of HoloMine and runs the jobs on them. Open sample project shows the result.",
        "sample.job:make_sample", (Parameter("out", Kind.FOLDER_OUT, "Folder", "A new or empty one.", required=True),),
        hidden=True,
    ),
)
