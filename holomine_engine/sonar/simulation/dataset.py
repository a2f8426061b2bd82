"""A YOLO data set of simulated or hybrid sonar pictures."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ...detection.datasets import ANY_OBJECT
from ...detection.simulation import write_image, write_manifest
from ...files import images
from ...files.disk import write_whole
from ...language import tr
from ...results.sonar import SonarSimulationResult
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..levelling import as_rgb
from ..sensor import SONAR
from ..swath import Swath
from .ground import read_ground
from .props import Catalogue
from .scene import SIZE_PX, render


def write_dataset(
    out: Path, kinds: Catalogue, ground: Path | None, count: int, seed: int, progress: Progress
) -> SonarSimulationResult:
    """Render `count` pictures into `out`, on the waterfalls in `ground` if it is given."""
    sides = read_ground(ground, SIZE_PX) if ground else []

    def write(index: int) -> tuple[str, dict[str, Any]]:
        made = render(kinds, sides, np.random.default_rng([seed, index]))
        jpeg = images.to_jpeg(as_rgb(np.ascontiguousarray(made.grey)), 95)
        name = write_image(out, f"{seed}-{index:06}", jpeg, made.boxes, SIZE_PX)
        view = made.view
        swath = Swath(round(-view.near_m / view.pixel_m), round(view.altitude_m / view.pixel_m), bool(view.slant))
        return name, {"gsd_cm": round(100 * view.pixel_m, 3), "kinds": made.kinds, "swath": asdict(swath)}

    write_whole(out / "classes.txt", ANY_OBJECT + "\n")
    facts = dict(in_parallel(write, range(count), progress, tr("Rendering")))
    marks = sorted({side.fingerprint for side in sides})
    parameters = {"count": count, "seed": seed, "kinds": [*kinds.small, *kinds.large]}
    write_manifest(out, sensor=SONAR.name, parameters=parameters, ground=marks, images=facts)
    objects = sum(len(each["kinds"]) for each in facts.values())
    on = tr("{marks} real waterfalls", marks=len(marks)) if marks else tr("made-up seabed")
    return SonarSimulationResult(
        [tr("Rendered {count} images with {objects} objects on {on}.", count=count, objects=objects, on=on)],
        objects=objects,
        images=count,
    )
