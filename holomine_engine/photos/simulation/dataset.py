"""The simulate-photos job: a YOLO data set of rendered images."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...detection.simulation import Rng, log_uniform, write_image, write_manifest
from ...errors import InputError
from ...files import images
from ...files.disk import check_empty, write_whole
from ...results import LooseResult, Result
from ...work.progress import Progress
from ...work.threads import in_parallel
from . import user_shapes
from .ground import KINDS, GroundPhoto, made_ground, read_ground, real_ground
from .painting import random_light
from .scene import Props, Scene, box_and_cover, make_props, photograph, recolour

SIZE_PX = 352
TARGET_PX = (20, 50)  # Training shrinks these further.
REAL_GROUND_SHARE = 0.6


@dataclass(frozen=True)
class Render:
    jpeg: bytes
    boxes: np.ndarray
    cover: list[float]
    length_px: float


def render(props: Props, photos: list[GroundPhoto], length_m: float, rng: Rng) -> Render:
    """One image with about ten targets among look-alikes."""
    length_px = log_uniform(rng, *TARGET_PX)
    if photos and rng.random() < REAL_GROUND_SHARE:
        canvas = real_ground(photos, SIZE_PX, rng)
        canvas = recolour(canvas, rng) if rng.random() < 0.5 else canvas
        # Objects get about as much light as the ground had.
        light = random_light(rng, float(np.clip(canvas.mean() / 0.42, 0.3, 1.6)) ** 0.6 * log_uniform(rng, 0.8, 1.35))
    else:
        light = random_light(rng, log_uniform(rng, 0.8, 1.35))
        kind = str(rng.choice(KINDS, p=[0.35, 0.25, 0.32, 0.08]))
        canvas = made_ground(kind, (SIZE_PX, SIZE_PX), length_px / min(length_m, 0.2), light, rng)
    scene = Scene(canvas, length_px, light, props, rng)
    room = (SIZE_PX / length_px) ** 2
    if rng.random() < 0.25:
        scene.carpet(str(rng.choice(["leaf", "stone"], p=[0.6, 0.4])), min(400, int(room * log_uniform(rng, 0.4, 3))))
    covered = rng.uniform(0.05, 0.7)
    for _ in range(int(min(room, 150) * log_uniform(rng, 0.04, 0.4))):
        scene.add_look_alike(scene.anywhere(), rng.random() < covered)

    centres: list[tuple[float, float]] = []
    found = []
    for _ in range(rng.integers(0, 3) if rng.random() < 0.15 else rng.integers(7, 15)):
        centre = scene.anywhere()
        if any(np.hypot(centre[0] - x, centre[1] - y) < 1.05 * length_px for x, y in centres):
            continue
        centres.append(centre)
        stamp = scene.add_target(centre, rng.random() < covered)
        if stamp and (target := box_and_cover(stamp)):
            found.append(target)
    jpeg = images.to_jpeg(photograph(scene.canvas, length_px, rng), int(rng.integers(55, 98)))
    boxes = np.array([box for box, _ in found]).reshape(-1, 4).clip(0, SIZE_PX)
    return Render(jpeg, boxes, [round(cover, 2) for _, cover in found], length_px)


def simulate_photos(
    *,
    out: Path,
    count: int,
    ground: Path | None,
    mesh: Path | None,
    cutouts: Path | None,
    class_name: str | None,
    object_size: float | None,
    seed: int,
    progress: Progress,
) -> Result:
    check_empty(out)
    if (mesh or cutouts) and not (class_name and object_size):
        raise InputError("A mesh or cut-outs need the object's class name and its length.")
    rng = np.random.default_rng([seed, 0])
    targets = (user_shapes.from_mesh(mesh, rng) if mesh else []) + (
        user_shapes.from_cutouts(cutouts) if cutouts else []
    )
    photos = read_ground(ground, rng) if ground else []
    props = make_props(rng, min(600, 20 + count), targets)
    length_m, class_name = (object_size or 12) / 100, class_name or "PFM-1"

    def write(index: int) -> tuple[str, dict[str, object]]:
        made = render(props, photos, length_m, np.random.default_rng([seed, 1, index]))
        name = write_image(out, f"{seed}-{index:06}", made.jpeg, made.boxes, SIZE_PX)
        return name, {"gsd_cm": round(100 * length_m / made.length_px, 4), "cover": made.cover}

    write_whole(out / "classes.txt", class_name + "\n")
    facts = dict(in_parallel(write, range(count), progress, "Rendering"))
    write_manifest(
        out,
        parameters={"count": count, "seed": seed, "mesh": mesh and mesh.name, "cutouts": cutouts and cutouts.name},
        object_m=length_m,
        ground=sorted(photo.fingerprint for photo in photos),
        images=facts,
    )
    on = f"{len(photos)} ground photos and procedural ground" if photos else "procedural ground"
    return LooseResult([f"Rendered {count} images of {class_name} on {on}."], figures={"images": count})
