"""The fuse-holograms job."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely

from ..errors import InputError
from ..files.disk import beside, check_empty, write_whole
from ..files.geopackage import record_of
from ..results import LooseResult, Result
from ..work.progress import Progress
from . import focusing
from .dataset import ANNOTATIONS, FORMAT, SOURCES, FusedSet
from .fusion import alpha_for, fitted_alpha, random_gains, random_shifts
from .library import DEPTHS_M, Library, in_frame, read_library
from .record import Record
from .scans import Scan, read_scan, write_scan

MAX_SAMPLES = 500_000
MIN_SCORE = 0.5  # Scans of different scenes score about 0.3.
BARE = -1


def _fit(library: Library, buried: Path, object_name: str | None, soil_name: str | None) -> tuple[float, float]:
    object_name, soil_name = (Path(name or "").name.removesuffix(".tif") for name in (object_name, soil_name))
    if object_name not in library.air_names or soil_name not in library.soil_names:
        raise InputError(
            "To fit alpha, name the scan of the same object in air and that of the same patch without it, "
            f"such as {library.air_names[0]} and {library.soil_names[0]}. Both must be among the scans."
        )
    if (values := in_frame(read_scan(buried).values, library.shape)) is None:
        raise InputError(f"{buried.name} differs in size from the other scans.")
    alpha, score = fitted_alpha(
        values, library.air[library.air_names.index(object_name)], library.soil[library.soil_names.index(soil_name)]
    )
    if score < MIN_SCORE:
        raise InputError(
            f"No mixture of {object_name} and {soil_name} is like {buried.name}: the best scores {score:.2f}."
        )
    return alpha, score


def _labels(library: Library, scans: np.ndarray, shifts_px: np.ndarray) -> list[dict[str, Any]]:
    ellipses, angles = library.ellipses(scans, shifts_px).round(2), np.linspace(0, 2 * np.pi, 24, endpoint=False)
    rings = ellipses[:, None, :2] + ellipses[:, None, 2:] * np.c_[np.cos(angles), np.sin(angles)]
    rings = rings.clip(0, library.shape[::-1]).round(1)
    boxes = np.c_[rings.min(axis=1), np.ptp(rings, axis=1)].round(1)
    tops_cm = 100 * np.array(DEPTHS_M)[library.stance[scans] // 2]
    return [
        {
            "category_id": item + 1, "bbox": box, "area": area, "iscrowd": 0, "segmentation": [ring],
            "ellipse": ellipse, "depth_cm": [top, round(top + library.items[item].height_mm / 10, 1)],
        }
        for item, box, area, ring, ellipse, top in zip(
            library.item[scans].tolist(), boxes.tolist(), shapely.area(shapely.polygons(rings)).round(1).tolist(),
            rings.reshape(len(rings), 2 * len(angles)).tolist(), ellipses.tolist(), tops_cm.tolist(), strict=True,
        )
    ]  # fmt: skip


def _coco(library: Library, count: int | None, randomise: bool, move: bool, rng: np.random.Generator) -> dict[str, Any]:
    total = (len(library.air) + 1) * len(library.soil)
    if min(count or total, total) > MAX_SAMPLES:
        raise InputError(f"These scans make {total:,} samples, and the limit is {MAX_SAMPLES:,}. Ask for fewer.")
    scans, soils = np.divmod(np.sort(rng.choice(total, min(count or total, total), replace=False)), len(library.soil))
    scans[scans == len(library.air)] = BARE
    gains = random_gains(2 * len(scans), rng).view(np.float32).reshape(-1, 2, 2).astype(float).round(4).tolist()
    shifts_px = move * random_shifts(len(scans), library.place_px, library.shape, rng)
    images = []
    for index, (scan, soil) in enumerate(zip(scans, soils, strict=True)):
        in_air = None if scan == BARE else library.air_names[scan]
        images.append(
            {"id": index + 1, "file_name": f"samples/{in_air or 'bare'}+{library.soil_names[soil]}.tif"}
            | {"height": library.shape[0], "width": library.shape[1], "object_scan": in_air}
            | {"soil_scan": library.soil_names[soil], "patch": int(library.patch[soil])}
            | ({"gains": gains[index]} if randomise else {})
            | ({"shift_px": shifts_px[index].tolist()} if move and in_air else {})
        )
    holding = np.flatnonzero(scans != BARE)
    labels = zip((holding + 1).tolist(), _labels(library, scans[holding], shifts_px[holding]), strict=True)
    return {
        "categories": [
            {"id": number, "name": item.name, "supercategory": item.kind}
            for number, item in enumerate(library.items, 1)
        ],
        "images": images,
        "annotations": [{"id": number, "image_id": number, **label} for number, label in labels],
    }


def _write_samples(out: Path, volumes: bool, progress: Progress) -> None:
    samples = FusedSet(out)
    needed = len(samples) * samples[0].field.size * (10 + volumes * 5 * len(focusing.DEPTHS_M))
    if needed > shutil.disk_usage(out).free:
        raise InputError(f"The samples need {needed / 1e9:.1f} GB, which {out} lacks. The set is usable without them.")
    record = Record(samples.info["frequency_ghz"], job="fuse-holograms", parameters=samples.info["parameters"])
    for index in range(len(samples)):
        progress.update(index / len(samples), f"Writing samples: {index} of {len(samples)}")
        sample = samples[index]
        write_scan(out / "samples" / f"{sample.name}.tif", Scan(sample.field, record))
        if volumes:
            with beside(path := out / "volumes" / f"{sample.name}.npz") as scratch:
                np.savez(scratch, amplitude=abs(sample.volume()), mask=sample.volume_mask())
                scratch.replace(path)


def fuse_holograms(
    *,
    scans: Path,
    objects: Path | None,
    alpha: float | None,
    permittivity: float,
    buried: Path | None,
    buried_object: str | None,
    buried_soil: str | None,
    randomise: bool,
    move: bool,
    count: int | None,
    write: str,
    seed: int,
    out: Path,
    progress: Progress,
) -> Result:
    record = record_of("fuse-holograms", locals(), format=FORMAT)
    check_empty(out)
    if alpha and buried:
        raise InputError("Give alpha, or a buried scan to fit it to, but not both.")
    library, warnings = read_library(scans, objects)
    origin = "as given" if alpha else f"from a permittivity of {permittivity:g}"
    if buried:
        alpha, score = _fit(library, buried, buried_object, buried_soil)
        origin = f"fitted to {buried.name} with a correlation of {score:.2f}"
    alpha = alpha or alpha_for(permittivity)

    coco = _coco(library, count, randomise, move, np.random.default_rng(seed))
    with beside(out / SOURCES) as scratch:
        names = library.air_names + library.soil_names
        np.savez(scratch, names=names, scans=np.r_[library.air, library.soil], room=library.room)
        scratch.replace(out / SOURCES)
    info = record | {"alpha": alpha, "frequency_ghz": library.frequency_ghz}
    write_whole(out / ANNOTATIONS, json.dumps({"info": info, **coco}, separators=(",", ":")))
    if write != "none":
        with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE"):
            _write_samples(out, write == "3d", progress)
    made, bare = len(coco["images"]), len(coco["images"]) - len(coco["annotations"])
    summary = [
        f"{made:,} samples, {bare:,} of them bare soil, from {len(library.air)} scans of "
        f"{len(library.items)} {'listed' if objects else 'published'} objects and {len(library.soil)} of soil.",
        f"Alpha is {alpha:.3f}, {origin}.",
    ]
    return LooseResult(summary, warnings, {"samples": made, "alpha": alpha})
