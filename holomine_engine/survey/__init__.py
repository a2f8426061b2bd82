"""The survey: one GeoPackage that holds a task's flights, contacts and decisions.

`records`, `schema`, `migration`, `file`, `editor`, `decisions` and `handle` need only the standard library, so that the
panels use them inside QGIS. All SQL on a survey is in `schema`, `migration`, `file` and `editor`.
"""
