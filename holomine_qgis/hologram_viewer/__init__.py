"""The dock panel that shows radar scans in depth. It focuses with the engine's own NumPy code, inside QGIS."""
