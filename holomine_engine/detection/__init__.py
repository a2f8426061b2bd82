"""Tiled inference, fusion of views, training and evaluation, for any sensor."""

import os

# ONNX Runtime reports its use from native code unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
