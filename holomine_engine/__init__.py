"""All of HoloMine's computation. It runs in its own process and never imports QGIS or Qt."""

import os

__version__ = "0.2.0"

# ONNX Runtime reports its use from native code unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
