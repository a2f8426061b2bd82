"""Inputs past the stated limits are small files that claim to be huge. Each is refused within 2 GB and 20 s of work."""

import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import shapely

from desktop import ROOT
from minefields import vector


def picture(folder):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0))
    (folder / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(99))) + chunk(b"IEND", b"")
    )
    return folder


def raster(side, bands=3):
    def make(folder):
        layers = "".join(f'<VRTRasterBand dataType="Byte" band="{band + 1}"/>' for band in range(bands))
        placing = "<SRS>EPSG:32636</SRS><GeoTransform>500000, 0.01, 0, 5500000, 0, -0.01</GeoTransform>"
        (folder / "r.vrt").write_text(
            f'<VRTDataset rasterXSize="{side}" rasterYSize="{side}">{placing}{layers}</VRTDataset>'
        )
        return folder / "r.vrt"

    return make


def country(folder):
    return vector(folder / "a.gpkg", [shapely.box(2e5, 5e6, 8e5, 5.6e6)])


def coast(folder):
    zigzag = np.c_[2e5 + np.arange(200) % 2 * 6e5, 5e6 + 1000 * np.arange(200)]
    return vector(folder / "a.gpkg", [shapely.LineString(zigzag).buffer(100, cap_style="flat", join_style="bevel")])


def scan(folder):
    np.lib.format.open_memmap(folder / "a.npy", "w+", np.complex64, (30_000, 30_000))
    return folder


def capped():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize(
    ("job", "make", "options", "cause"),
    [
        ("detect-photos", picture, "--out s.gpkg", "250 megapixels"),
        ("detect-raster", raster(400_000), "--out s.gpkg", "100 gigapixels"),
        ("plan-clearance", raster(40_000, 1), "--budget 1 --out p.gpkg", "100,000,000"),
        ("make-grid", country, "--cell-size 10 --out g.gpkg", "10,000,000"),
        ("plan-flight", country, "--camera 4000,3000,24 --out l.kml", "20,000"),
        ("export-field-pack", coast, "--out pack", "500,000"),
        ("import-scans", scan, "--out scans", "from 4 to 200 cm"),
    ],
)
def test_too_large_an_input_is_refused_quickly(tmp_path, job, make, options, cause):
    (tmp_path / "in").mkdir()
    command = [sys.executable, ROOT / "run_engine.py", job, make(tmp_path / "in"), *options.split()]
    cap = None if os.name == "nt" else capped  # There only the refusal is checked.
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
    assert not list(tmp_path.glob("*.*"))
