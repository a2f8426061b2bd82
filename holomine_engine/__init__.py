"""All of HoloMine's computation. It runs in its own process and never imports QGIS or Qt."""

__version__ = "0.1.0"
