"""HoloMine beside SAHI on rendered flights, and HoloMine on a 2-gigapixel orthomosaic: `make benchmark`.

HoloMine's time is the whole command's: starting Python, reading tags, searching, aligning, fusing and writing the
survey. SAHI's is its loop over the photos alone, after it has loaded and warmed up.
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import rasterio

from holomine_engine.detection.labels import read_boxes
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.photos.simulation.flight import Drone, fly, lawnmower, make_field

HOLOMINE = [sys.executable, "-m", "holomine_engine"]
DRONES = {"12 MP": Drone(size=(4000, 3000)), "20 MP": Drone(size=(5280, 3956))}
OBJECT_PX = 24
BLOCK_PX, BLOCKS = 4096, 11
# A small process of its own, as a child's peak memory starts at that of its parent.
STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, sep="\\n")
"""


def render(folder: Path) -> None:
    from holomine_engine.detection.training import model_file, network

    shipped = network.from_file(PHOTOS.recipe(), PHOTOS.shipped, ["PFM-1"])
    (folder / "scout.onnx").write_bytes(model_file.pack(shipped.scout, None, shipped.card))
    rng = np.random.default_rng(11)
    field = make_field((24, 22), 0.003, 60, rng)
    for name, drone in DRONES.items():
        fly(field, drone, lawnmower(field, drone, 3, 4), folder / name, rng)
    block, side = field.picture[:BLOCK_PX, :BLOCK_PX].transpose(2, 0, 1), BLOCK_PX * BLOCKS
    east, north = field.on_grid(np.zeros(2))
    options = {"tiled": True, "compress": "JPEG", "photometric": "YCBCR", "jpeg_quality": 90, "bigtiff": True}
    placing = rasterio.Affine(field.pixel_m, 0, east, 0, -field.pixel_m, north)
    with rasterio.open(
        folder / "ortho.tif", "w", "GTiff", side, side, 3, field.epsg, placing, "uint8", **options
    ) as out:
        for row, column in np.ndindex(BLOCKS, BLOCKS):
            out.write(block, window=rasterio.windows.Window(column * BLOCK_PX, row * BLOCK_PX, BLOCK_PX, BLOCK_PX))


def measured(*command: object) -> tuple[float, float, str]:
    """Seconds, peak memory in GB, and the last line printed."""
    done = subprocess.run([sys.executable, "-S", "-c", STOPWATCH, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}\n{done.stderr[-1000:]}")
    *_, line, seconds, memory_kb = done.stdout.splitlines()
    return float(seconds), int(memory_kb) * 1024 / 1e9, line


def recall_and_false(sightings: list[dict], labels: Path, drone: Drone) -> tuple[float, int]:
    found = []
    for path in labels.glob("SIM*"):
        seen = np.array([(row["x_px"], row["y_px"]) for row in sightings if Path(row["source"]).stem == path.stem])
        for box in read_boxes(path, *drone.size)[0]:
            found.append(((seen.reshape(-1, 2) >= box[:2]) & (seen.reshape(-1, 2) <= box[2:])).all(axis=1).any())
    return float(np.mean(found)), len(sightings) - int(np.sum(found))


def compare(folder: Path, drone: Drone) -> None:
    photos, count = folder / "photos", len(list((folder / "photos").iterdir()))
    runs, scout_alone = {}, ("--model", folder.parent / "scout.onnx", "--no-align")
    for name, options in (("HoloMine", ()), ("HoloMine, scout alone, no aligning", scout_alone)):
        outputs = ("--out", folder / f"{name}.gpkg", "--json", folder / "s.json")
        seconds, memory, _ = measured(*HOLOMINE, "detect-photos", photos, *outputs, *options)
        runs[name] = (seconds, memory, json.loads((folder / "s.json").read_text())["sightings"])
    working = OBJECT_PX * drone.height_m / drone.focal_px / 0.12
    for name, *settings in (
        ("SAHI, YOLO11n, full size", "yolo11n", 1, "stock"),
        ("  tuned", "yolo11n", 1, "tuned"),
        ("SAHI, scout, HoloMine's scale", "scout", working, "stock"),
        ("  tuned likewise", "scout", working, "tuned"),
        ("SAHI, scout, full size, tuned", "scout", 1, "tuned"),
    ):
        _, memory, line = measured(sys.executable, Path(__file__).with_name("sahi_peer.py"), photos, *settings)
        runs[name] = (json.loads(line)["seconds"], memory, json.loads(line)["sightings"])
    for name, (seconds, memory, sightings) in runs.items():
        recall, false = recall_and_false(sightings, folder / "labels", drone)
        print(
            f"{folder.name}  {name:36}{seconds / count:6.2f} s a photo {memory:5.2f} GB  "
            f"recall {recall:.3f}, {false} other boxes",
            flush=True,
        )


def main(folder: Path) -> None:
    with ProcessPoolExecutor(1) as pool:  # Or every command's peak memory would start from the renderer's.
        pool.submit(render, folder).result()
    for name, drone in DRONES.items():
        compare(folder / name, drone)
    seconds, memory, line = measured(*HOLOMINE, "detect-raster", folder / "ortho.tif", "--out", folder / "o.gpkg")
    print(f"{(BLOCK_PX * BLOCKS) ** 2 / 1e9:.1f} gigapixels: {seconds:.0f} s, {memory:.2f} GB. {line}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
