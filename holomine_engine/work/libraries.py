"""The libraries that the engine needs, by the names that they are imported and installed under."""

import sys

from ..language import noted, tr

ENGINE = {
    "numpy": "numpy", "scipy": "scipy", "cv2": "opencv-python-headless", "PIL": "pillow", "pillow_heif": "pillow-heif",
    "onnxruntime": "onnxruntime", "rasterio": "rasterio", "pyogrio": "pyogrio", "pyproj": "pyproj", "mgrs": "mgrs",
    "shapely": "shapely", "lightgbm": "lightgbm", "pulp": "pulp", "highspy": "highspy", "pyxtf": "pyxtf",
    "yaml": "pyyaml", "defusedxml": "defusedxml", "xlsxwriter": "xlsxwriter", "psutil": "psutil",
    "typst": "typst", "simplejpeg": "simplejpeg",
    "anyascii": "anyascii", "chardet": "chardet", "python_calamine": "python-calamine",
}  # fmt: skip
EXTRAS = {
    "train": {
        "torch": "torch", "torchvision": "torchvision", "ultralytics": "ultralytics-opencv-headless", "timm": "timm",
        "onnx": "onnx", "safetensors": "safetensors", "trimesh": "trimesh", "embreex": "embreex",
        "pytorch_tabnet": "pytorch-tabnet", "pandas": "pandas",
    },
    "cluster": {"distributed": "distributed"},
}  # fmt: skip
TICKS = {"train": noted("Training libraries"), "cluster": "Dask"}  # As Set up engine names the extras.


def missing_library(module: str) -> str:
    """What to do about a library that is not installed."""
    extra = next((name for name, modules in EXTRAS.items() if module.partition(".")[0] in modules), None)
    lack = tr("{python} lacks the library {module}.", python=sys.executable, module=module)
    if extra:
        advice = tr(
            "In QGIS, run HoloMine > Set up engine with {option} ticked. Elsewhere, install requirements/{extra}.txt.",
            option=tr(TICKS[extra]),
            extra=extra,
        )
    else:
        advice = tr("In QGIS, run HoloMine > Set up engine. Elsewhere, install requirements/engine.txt.")
    return f"{lack} {advice}"
