"""Printing a field pack. It is the one algorithm that runs inside QGIS, as it uses layouts."""
