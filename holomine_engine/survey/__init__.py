"""The survey: one GeoPackage that holds a task's flights, contacts and decisions.

The modules that say "Standard library only" are used by the panels too, inside QGIS. All SQL on a survey is in
`schema`, `migration`, `opening`, `file` and `editor`.
"""
