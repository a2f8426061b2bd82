"""An hour of XTF (30 m range, 1 m/s, 20 pings a second) to a mosaic and contacts, beside SAHI with YOLO11n.

    python benchmarks/sonar_speed.py WORK

SAHI cannot read XTF. It is handed four minutes of the finished waterfall, and its time is scaled to the hour.
"""

import json
import sys
from pathlib import Path

from speed import HOLOMINE, measured

PEER_ROWS = 6000


def main(work: Path) -> None:
    lines, hour = work / "hour", ("--survey", "--lines", 1, "--line-length", 3600)
    if not lines.exists():
        measured(*HOLOMINE, "simulate-sonar", *hour, "--out", lines)
    total = 0.0
    for job, out in (("mosaic-sonar", "hour.tif"), ("detect-sonar", "hour.gpkg")):
        (work / out).unlink(missing_ok=True)
        seconds, memory, line = measured(*HOLOMINE, job, lines, "--out", work / out)
        total += seconds
        print(f"{job}: {seconds:.1f} s, {memory:.2f} GB. {line}", flush=True)
    print(f"Both: {total:.1f} s")

    # Only now, or every command's peak memory would start from these libraries'.
    from PIL import Image

    from holomine_engine.sonar.picture import open_picture

    picture = open_picture(lines / "line-01.xtf", {})
    (work / "peer").mkdir(exist_ok=True)
    Image.fromarray(picture.read(0, 0, picture.size[0], PEER_ROWS)).save(work / "peer/part.bmp")
    line = measured(sys.executable, Path(__file__).with_name("sahi_peer.py"), work / "peer", "yolo11n", 1, "tuned")[2]
    print(f"SAHI with YOLO11n, tuned: {json.loads(line)['seconds'] * picture.size[1] / PEER_ROWS:.0f} s for the hour")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
