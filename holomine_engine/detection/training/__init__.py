"""Training detectors, some on Ultralytics' networks. Importing this package puts Ultralytics offline."""

import importlib
import os

from PIL import Image

# Ultralytics reads these as it is imported: stay offline, install nothing, and never unpickle code.
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", ULTRALYTICS_SAFE_LOAD="1", YOLO_VERBOSE="0")
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# Ultralytics replaces Pillow's opener with one that answers a damaged image by asking for another library.
_pillows_own = Image.open
importlib.import_module("ultralytics.utils.patches")
Image.open = _pillows_own
