"""HoloMine beside SAHI on rendered flights: `make benchmark`. With `mosaic`, HoloMine on a 2-gigapixel orthomosaic.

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
from holomine_engine.photos.simulation.flight import Drone, fly, lawnmower, make_field

HOLOMINE = [sys.executable, "-m", "holomine_engine"]
DRONES = {"12 MP": Drone(size=(4000, 3000)), "20 MP": Drone(size=(5280, 3956))}
PEER_PHOTOS = 3
BLOCK_PX = 4096
BLOCKS = 11
# A small process of its own, as a child's peak memory starts at that of its parent.
STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, sep="\\n")
"""


def render(folder: Path, mosaic: bool) -> None:
    rng = np.random.default_rng(11)
    field = make_field((24, 22), 0.003, 60, rng)
    if not mosaic:
        for name, drone in DRONES.items():
            fly(field, drone, lawnmower(field, drone, 3, 4), folder / name, rng)
        return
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
    photos = folder / "photos"
    outputs = ("--out", folder / "s.gpkg", "--json", folder / "s.json")
    seconds, memory, _ = measured(*HOLOMINE, "detect-photos", photos, *outputs)
    own = seconds / len(list(photos.iterdir()))
    recall, false = recall_and_false(json.loads((folder / "s.json").read_text())["sightings"], folder / "labels", drone)
    print(f"{folder.name}: HoloMine {own:.2f} s a photo, {memory:.2f} GB, recall {recall:.3f}, {false} other boxes")
    peer = float(measured(sys.executable, Path(__file__).with_name("sahi_peer.py"), photos, PEER_PHOTOS)[2])
    print(f"{folder.name}: tuned SAHI with YOLO11n {peer:.2f} s a photo, {peer / own:.1f} times as long", flush=True)


def main(folder: Path, mosaic: bool) -> None:
    with ProcessPoolExecutor(1) as pool:  # Or every command's peak memory would start from the renderer's.
        pool.submit(render, folder, mosaic).result()
    if mosaic:
        seconds, memory, line = measured(*HOLOMINE, "detect-raster", folder / "ortho.tif", "--out", folder / "o.gpkg")
        print(f"{(BLOCK_PX * BLOCKS) ** 2 / 1e9:.1f} gigapixels: {seconds:.0f} s, {memory:.2f} GB. {line}")
        return
    for name, drone in DRONES.items():
        compare(folder / name, drone)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), "mosaic" in sys.argv[1:])
