"""XTF (30 m range, 1 m/s, 20 pings a second) to a survey and to a mosaic, beside SAHI's search with YOLO11n.

    python benchmarks/sonar_speed.py WORK [MINUTES]

The first run also simulates the line, which is an hour long unless MINUTES is given. SAHI cannot read XTF. It is
handed four minutes of the finished waterfall, and its time is scaled to the whole line.
"""

import resource
import shutil
import sys
from pathlib import Path

from speed import HOLOMINE, measured

PEER_ROWS = 6000


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(work: Path, minutes: int) -> None:
    lines = work / f"{minutes}-minutes"
    if not lines.exists():
        measured(*HOLOMINE, "simulate-sonar", "--survey", "--lines", 1, "--line-length", 60 * minutes, "--out", lines)
    shutil.rmtree(work / "out", ignore_errors=True)
    (work / "out/peer").mkdir(parents=True)
    for job, out in (("detect-sonar", "line.gpkg"), ("mosaic-sonar", "line.tif")):
        before = processor_seconds()
        seconds, memory, _ = measured(*HOLOMINE, job, lines, "--out", work / "out" / out)
        print(f"{job}: {seconds:.1f} s, {processor_seconds() - before:.1f} s of CPU, {memory:.2f} GB", flush=True)

    from PIL import Image

    from holomine_engine.sonar.picture import open_picture

    picture = open_picture(lines / "line-01.xtf", {})
    rows = min(PEER_ROWS, picture.size[1])
    Image.fromarray(picture.read(0, 0, picture.size[0], rows)).save(work / "out/peer/part.bmp")
    line = measured(sys.executable, Path(__file__).with_name("sahi_peer.py"), work / "out/peer", 1)[2]
    print(f"SAHI's search alone: {float(line) * picture.size[1] / rows:.1f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 60)
