"""Holographic radar: importing scans, focusing them, fusing objects with soils, and classifying.

`focusing`, `depth`, `colours` and `record` need only NumPy, because the viewer runs them inside QGIS.
"""
