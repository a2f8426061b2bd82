"""The fuse-holograms job."""

import json
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely

from ..errors import InputError
from ..files.disk import beside, check_empty, rename_over, write_whole
from ..files.geopackage import record_of
from ..language import tr
from ..results.holograms import FuseResult
from ..work.progress import Progress
from . import focusing
from .alpha_fit import AlphaFit, fit_alpha
from .dataset import ANNOTATIONS, FORMAT, SOURCES, FusedSet, add_splits
from .fusion import alpha_for, random_gains, random_shifts
from .library import DEPTHS_M, Library, patch_of, read_library
from .record import Record, in_frame
from .scans import Scan, read_scan, write_scan
from .splits import BARE, TEST, TRAIN

MAX_SAMPLES = 500_000
MIN_SCORE = 0.5  # Scans of different scenes score about 0.3.
OUTLINE_POINTS = 24


def _fit(library: Library, buried: Path, object_name: str | None, soil_name: str | None) -> AlphaFit:
    """Refused unless the object is needed to explain the buried scan."""
    object_name, soil_name = (Path(name or "").name.removesuffix(".tif") for name in (object_name, soil_name))
    if object_name not in library.air_names or soil_name not in library.soil_names:
        raise InputError(
            tr(
                "To fit alpha, name the scan of the same object in air and that of the same patch without it, such as "
                "{air_names} and {soil_names}. Both must be among the scans.",
                air_names=library.air_names[0],
                soil_names=library.soil_names[0],
            )
        )
    if (field := in_frame(read_scan(buried).values, library.shape)) is None:
        raise InputError(tr("{buried} differs in size from the other scans.", buried=buried.name))
    fit = fit_alpha(
        field,
        library.air[library.air_names.index(object_name)],
        library.soil[library.soil_names.index(soil_name)],
        decoys=library.soil[library.patch != patch_of(soil_name)],
    )
    if fit.score < MIN_SCORE:
        raise InputError(
            tr(
                "No mixture of {object_name} and {soil_name} is like {buried}: the best scores {score:.2f}.",
                object_name=object_name,
                soil_name=soil_name,
                buried=buried.name,
                score=fit.score,
            )
        )
    if not fit.beats_soil:
        raise InputError(
            tr(
                "Alpha cannot be fitted: the mixture explains {buried} no better than soil alone. With {object_name} "
                "it scores {score:.2f}. {soil_name} scores {soil_score:.2f} by itself, and {decoy_score:.2f} with "
                "another patch of soil in the object's place. Check the three scans, or give alpha.",
                buried=buried.name,
                object_name=object_name,
                score=fit.score,
                soil_name=soil_name,
                soil_score=fit.soil_score,
                decoy_score=fit.decoy_score,
            )
        )
    if not fit.is_its_soil:
        raise InputError(
            tr(
                "Alpha cannot be fitted: another patch of soil explains {buried} as well as {soil_name} does. Name "
                "the scan of the same patch, at the same heading, or give alpha.",
                buried=buried.name,
                soil_name=soil_name,
            )
        )
    return fit


def _annotations(library: Library, scans: np.ndarray, shifts_px: np.ndarray) -> list[dict[str, Any]]:
    """COCO's, for the samples that hold an object. `scans` has each sample's scan in air, or BARE."""
    holding = np.flatnonzero(scans != BARE)
    ellipses = library.ellipses(scans[holding], shifts_px[holding]).round(2)
    angles = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
    rings = ellipses[:, None, :2] + ellipses[:, None, 2:] * np.c_[np.cos(angles), np.sin(angles)]
    rings = rings.clip(0, library.shape[::-1]).round(1)
    boxes = np.c_[rings.min(axis=1), np.ptp(rings, axis=1)].round(1).tolist()
    areas = shapely.area(shapely.polygons(rings)).round(1).tolist()
    items = library.item[scans[holding]].tolist()
    tops_cm = (100 * np.array(DEPTHS_M)[library.stance[scans[holding]] // 2]).tolist()
    return [
        {
            "id": sample + 1,
            "image_id": sample + 1,
            "category_id": items[row] + 1,
            "bbox": boxes[row],
            "area": areas[row],
            "iscrowd": 0,
            "segmentation": [rings[row].ravel().tolist()],
            "ellipse": ellipses[row].tolist(),
            "depth_cm": [tops_cm[row], round(tops_cm[row] + library.items[items[row]].height_mm / 10, 1)],
        }
        for row, sample in enumerate(holding.tolist())
    ]


def _pairs(library: Library, count: int | None, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's scan in air, or BARE, and its scan of soil."""
    total = (len(library.air) + 1) * len(library.soil)
    wanted = min(count or total, total)
    if wanted > MAX_SAMPLES:
        raise InputError(
            tr(
                "These scans make {total:,} samples, and the limit is {max_samples:,}. Ask for fewer.",
                total=total,
                max_samples=MAX_SAMPLES,
            )
        )
    scans, soils = np.divmod(np.sort(rng.choice(total, wanted, replace=False)), len(library.soil))
    scans[scans == len(library.air)] = BARE
    return scans, soils


def _coco(library: Library, count: int | None, randomise: bool, move: bool, rng: np.random.Generator) -> dict[str, Any]:
    scans, soils = _pairs(library, count, rng)
    gains = random_gains(2 * len(scans), rng).view(np.float32).reshape(-1, 2, 2).astype(float).round(4).tolist()
    shifts_px = move * random_shifts(len(scans), library.place_px, library.shape, rng)
    images = []
    for index, (scan, soil) in enumerate(zip(scans.tolist(), soils.tolist(), strict=True)):
        in_air = None if scan == BARE else library.air_names[scan]
        image = {
            "id": index + 1,
            "file_name": f"samples/{in_air or 'bare'}+{library.soil_names[soil]}.tif",
            "height": library.shape[0],
            "width": library.shape[1],
            "object_scan": in_air,
            "soil_scan": library.soil_names[soil],
            "patch": int(library.patch[soil]),
        }
        if randomise:
            image["gains"] = gains[index]
        if move and in_air:
            image["shift_px"] = shifts_px[index].tolist()
        images.append(image)
    add_splits(images, library)
    categories = [
        {"id": number, "name": item.name, "supercategory": item.kind} for number, item in enumerate(library.items, 1)
    ]
    return {"categories": categories, "images": images, "annotations": _annotations(library, scans, shifts_px)}


def _split_sizes(images: list[dict[str, Any]]) -> dict[str, dict[str, int]]:
    sizes = {split: Counter(image["splits"][split] for image in images) for split in images[0]["splits"]}
    return {split: {TRAIN: parts[TRAIN], TEST: parts[TEST]} for split, parts in sizes.items()}


def _write_sources(path: Path, library: Library) -> None:
    with beside(path) as scratch:
        names = library.air_names + library.soil_names
        np.savez(scratch, names=names, scans=np.r_[library.air, library.soil], room=library.room)
        rename_over(scratch, path)


def _write_samples(out: Path, volumes: bool, progress: Progress) -> None:
    samples = FusedSet(out)
    bytes_a_pixel = 10 + (5 * len(focusing.DEPTHS_M) if volumes else 0)
    needed = len(samples) * samples[0].field.size * bytes_a_pixel
    if needed > shutil.disk_usage(out).free:
        raise InputError(
            tr(
                "The samples need {needed:.1f} GB, which {out} lacks. The set is usable without them.",
                needed=needed / 1000000000.0,
                out=out,
            )
        )
    record = Record(samples.info["frequency_ghz"], job="fuse-holograms", parameters=samples.info["parameters"])
    for done, sample in enumerate(samples):
        progress.update(
            done / len(samples), tr("Writing samples: {done} of {samples}", done=done, samples=len(samples))
        )
        write_scan(out / "samples" / f"{sample.name}.tif", Scan(sample.field, record))
        if volumes:
            path = out / "volumes" / f"{sample.name}.npz"
            with beside(path) as scratch:
                np.savez(scratch, amplitude=abs(sample.volume()), mask=sample.volume_mask())
                rename_over(scratch, path)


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
) -> FuseResult:
    """Write the annotations and sources of a data set, and its samples if they are asked for."""
    record = record_of("fuse-holograms", locals(), format=FORMAT)
    check_empty(out)
    if alpha and buried:
        raise InputError(tr("Give alpha, or a buried scan to fit it to, but not both."))
    library, warnings = read_library(scans, objects)
    origin = tr("as given") if alpha else tr("from a permittivity of {permittivity:g}", permittivity=permittivity)
    if buried:
        fit = _fit(library, buried, buried_object, buried_soil)
        alpha = fit.alpha
        origin = tr(
            "fitted to {buried} with a correlation of {score:.2f}. Soil alone has {soil_score:.2f}",
            buried=buried.name,
            score=fit.score,
            soil_score=fit.soil_score,
        )
    alpha = alpha or alpha_for(permittivity)

    coco = _coco(library, count, randomise, move, np.random.default_rng(seed))
    _write_sources(out / SOURCES, library)
    info = record | {"alpha": alpha, "frequency_ghz": library.frequency_ghz}
    write_whole(out / ANNOTATIONS, json.dumps({"info": info, **coco}, separators=(",", ":")))
    if write != "none":
        with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE"):
            _write_samples(out, write == "3d", progress)

    made = len(coco["images"])
    splits = _split_sizes(coco["images"])
    sizes_of_set = {
        "made": made,
        "bare": made - len(coco["annotations"]),
        "air": len(library.air),
        "objects": len(library.items),
        "soil": len(library.soil),
    }
    if objects:
        contents = tr(
            "{made:,} samples, {bare:,} of them bare soil, from {air} scans of {objects} listed objects and {soil} of "
            "soil.",
            **sizes_of_set,
        )
    else:
        contents = tr(
            "{made:,} samples, {bare:,} of them bare soil, from {air} scans of {objects} published objects and {soil} "
            "of soil.",
            **sizes_of_set,
        )
    summary = [
        contents,
        tr("Alpha is {alpha:.3f}, {origin}.", alpha=alpha, origin=origin),
        *(
            tr(
                "Split '{name}': {train:,} to train on, {test:,} to test on.",
                name=name,
                train=sizes[TRAIN],
                test=sizes[TEST],
            )
            for name, sizes in splits.items()
        ),
    ]
    return FuseResult(summary=summary, warnings=warnings, samples=made, alpha=alpha, splits=splits)
