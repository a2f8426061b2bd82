"""The simulate-photos job: a YOLO data set of rendered images."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from ...detection.card import MIN_PX
from ...detection.simulation import Rng, log_uniform, write_image, write_manifest
from ...errors import InputError
from ...files import images
from ...files.disk import check_empty, write_whole
from ...language import tr
from ...results.detectors import SimulationResult
from ...work.progress import Progress
from ...work.threads import in_parallel
from . import user_shapes
from .ground import KINDS, GroundPhoto, made_ground, read_ground, real_ground
from .ordnance import PFM1, PFM1_LENGTH_M, SHIPPED_CLASSES, Ordnance
from .photographing import photograph, recolour
from .projection import random_light
from .scene import HAND_SIZED_M, Props, Scene, box_and_cover

SIZE_PX = 352
TARGET_PX = (24, 58)  # Training shrinks these further.
REAL_GROUND_SHARE = 0.85
MAX_VARIETY = 120
ODD_PAINT_SHARE = 0.12


@dataclass(frozen=True)
class Render:
    """One image, with objects of one class."""

    jpeg: bytes
    boxes: np.ndarray  # (n, 4): left, top, right and bottom
    cover: list[float]  # The hidden share of each object.
    pixel_m: float


def render(ordnance: Ordnance, props: Props, photos: list[GroundPhoto], rng: Rng) -> Render:
    """One image with about a dozen pieces of the ordnance among look-alikes."""
    scene = _bare_scene(ordnance, props, photos, rng)
    covered_share = rng.uniform(0.05, 0.7)
    room = (SIZE_PX / scene.length_px) ** 2
    if rng.random() < 0.08:
        scene.carpet(str(rng.choice(["leaf", "stone"], p=[0.6, 0.4])), int(min(120, room * log_uniform(rng, 0.4, 2))))
    for _ in range(int(min(room, 120) * log_uniform(rng, 0.04, 0.3))):
        scene.add_look_alike(scene.anywhere(), rng.random() < covered_share)

    centres: list[tuple[float, float]] = []
    found = []
    for _ in range(rng.integers(0, 3) if rng.random() < 0.08 else rng.integers(10, 20)):
        centre = scene.anywhere()
        if any(np.hypot(centre[0] - x, centre[1] - y) < 1.25 * scene.length_px for x, y in centres):
            continue
        centres.append(centre)
        stamp = scene.add_target(centre, rng.random() < covered_share)
        if stamp and (target := box_and_cover(stamp)):
            found.append(target)
    jpeg = images.to_jpeg(
        photograph(scene.canvas, scene.length_px / _more_pixels(ordnance), rng), int(rng.integers(60, 98))
    )
    boxes = np.array([box for box, _ in found]).reshape(-1, 4).clip(0, SIZE_PX)
    length_m = ordnance.length_m * log_uniform(rng, *ordnance.length_range)
    return Render(jpeg, boxes, [round(cover, 2) for _, cover in found], length_m / scene.length_px)


def _more_pixels(ordnance: Ordnance) -> float:
    """A slender object needs to be longer in the picture, by this factor."""
    return max(1, ordnance.min_px / MIN_PX)


def _bare_scene(ordnance: Ordnance, props: Props, photos: list[GroundPhoto], rng: Rng) -> Scene:
    length_px = log_uniform(rng, *TARGET_PX) * _more_pixels(ordnance)
    if photos and rng.random() < REAL_GROUND_SHARE:
        canvas = real_ground(photos, SIZE_PX, rng, shrink=(ordnance.length_m / PFM1_LENGTH_M) ** 0.5)
        canvas = recolour(canvas, rng) if rng.random() < 0.3 else canvas
        # Objects get about as much light as the ground had.
        light = random_light(rng, float(np.clip(canvas.mean() / 0.42, 0.3, 1.6)) ** 0.5 * log_uniform(rng, 0.8, 1.5))
    else:
        light = random_light(rng, log_uniform(rng, 0.8, 1.35))
        kind = str(rng.choice(KINDS, p=[0.35, 0.3, 0.2, 0.15]))
        canvas = made_ground(kind, (SIZE_PX, SIZE_PX), length_px / min(ordnance.length_m, HAND_SIZED_M), light, rng)
    return Scene(canvas, length_px, light, props, rng, ordnance)


def write_renders(
    out: Path, classes: Sequence[Ordnance], photos: list[GroundPhoto], count: int, seed: int, progress: Progress
) -> dict[str, dict[str, object]]:
    """Write `count` images and their labels, taking the classes in turn. Returns the facts of each, by file name."""
    plants = [plant for photo in photos if not len(photo.objects) for plant in user_shapes.plants_in(photo.picture)]
    props = Props(seed, min(MAX_VARIETY, 4 + count // 4), plants)
    names = list(dict.fromkeys(ordnance.name for ordnance in classes))

    def write(index: int) -> tuple[str, dict[str, object]]:
        ordnance = classes[index % len(classes)]
        made = render(ordnance, props, photos, np.random.default_rng([seed, 1, index]))
        name = write_image(out, f"{seed}-{index:06}", made.jpeg, made.boxes, SIZE_PX, names.index(ordnance.name))
        return name, {"gsd_cm": round(100 * made.pixel_m, 4), "cover": made.cover}

    write_whole(out / "classes.txt", "".join(f"{name}\n" for name in names))
    return dict(in_parallel(write, range(count), progress, tr("Rendering")))


def _users_ordnance(mesh: Path | None, cutouts: Path | None, name: str, length_m: float, rng: Rng) -> list[Ordnance]:
    """The mesh in military colours, and the cut-outs in their own."""
    classes = []
    if mesh:
        solid = user_shapes.from_mesh(mesh, rng)
        classes.append(Ordnance(name, length_m, lambda _: solid, PFM1.palettes))
    if cutouts:
        solids = user_shapes.from_cutouts(cutouts, rng)
        classes.append(
            Ordnance(name, length_m, lambda own: solids[own.integers(len(solids))], PFM1.palettes, repainted=False)
        )
    return classes


def _built_in(name: str | None, length_m: float | None) -> list[Ordnance]:
    """All the shipped classes, or the one that is named. Any other name is given to the PFM-1's shape."""
    if not (name or length_m):
        # The PFM-1 is the hardest to tell from a leaf, so it comes twice.
        return [replace(each, odd_paint_share=ODD_PAINT_SHARE) for each in (*SHIPPED_CLASSES, PFM1)]
    named = next((each for each in SHIPPED_CLASSES if each.name.casefold() == (name or "").casefold()), PFM1)
    return [replace(named, name=name or named.name, length_m=length_m or named.length_m)]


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
) -> SimulationResult:
    """Render the shipped classes, or the user's own object, on made-up ground and the user's."""
    check_empty(out)
    rng = np.random.default_rng([seed, 0])
    length_m = object_size / 100 if object_size else None
    if not (mesh or cutouts):
        classes = _built_in(class_name, length_m)
    elif class_name and length_m:
        classes = _users_ordnance(mesh, cutouts, class_name, length_m, rng)
    else:
        raise InputError(tr("A mesh or cut-outs need the object's class name and its length."))
    photos = read_ground(ground, rng) if ground else []
    facts = write_renders(out, classes, photos, count, seed, progress)
    sizes = {ordnance.name: asdict(ordnance.size) for ordnance in classes}
    write_manifest(
        out,
        parameters={"count": count, "seed": seed, "mesh": mesh and mesh.name, "cutouts": cutouts and cutouts.name},
        sizes=sizes,
        ground=sorted(photo.fingerprint for photo in photos),
        images=facts,
    )
    on = tr("{photos} ground photos and procedural ground", photos=len(photos)) if photos else tr("procedural ground")
    summary = tr("Rendered {count} images of {classes} on {ground}.", count=count, classes=", ".join(sizes), ground=on)
    return SimulationResult([summary], images=count)
