"""Making the engine's environment. This runs on QGIS's own Python, so it needs only the standard library."""
