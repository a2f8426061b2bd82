"""Holographic radar: importing scans, focusing them, fusing objects with soils, and classifying.

A *field* is a complex array (rows, columns) as the radar recorded it. Its *echoes* are what is left without the direct
signal, as a share of that signal.

The viewer runs `calibration`, `colours`, `depth`, `focusing`, `point_fit` and `record` inside QGIS, so they
need only NumPy and Python 3.10.
"""
