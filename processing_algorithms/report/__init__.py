"""The survey report as a PDF: maps from QGIS's layouts, in a text that Qt breaks into pages."""
