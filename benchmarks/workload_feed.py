"""Makes one subject's inputs with the HoloMine that is on the path, for every_job.py.

    python -P workload_feed.py SUBJECT FOLDER SIZE [FUNCTION...]

It prints each workload as a line of JSON, and waits for a line before it makes the next. The FUNCTIONs of workloads.py
are not called, as another copy of HoloMine has written their files.
"""

import json
import os
import sys
from pathlib import Path

import workloads
from holomine_engine.jobs import JOBS
from holomine_engine.jobs.spec import command_line


def main(subject: str, folder: str, size: str, *done_elsewhere: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for name in done_elsewhere:
        setattr(workloads, name, lambda path, *_, **__: path)
    doctor = [workloads.Workload("doctor", "", {})]
    for workload in doctor if subject == "doctor" else getattr(workloads, f"_{subject}")(Path(folder), float(size)):
        out = {"out": Path(folder, workload.out)} if workload.out else {}
        # Release 0.2.0 finds no room for renders on tiles that all hold a mine.
        values = {name: value for name, value in workload.values.items() if name != "ground"}
        survey = workload.values.get("survey")
        described = {
            "job": workload.job,
            "size": workload.size,
            "arguments": command_line(JOBS[workload.job], values | out),
            "survey": survey if isinstance(survey, Path) else None,
        }
        print(json.dumps(described, default=str), file=answers, flush=True)
        if not sys.stdin.readline():
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
