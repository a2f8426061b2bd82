"""Files for field teams, and what they bring back. Standard library only, as the sheets read these names too."""

FORMAT = 2
MANIFEST = "pack.json"
GEOPACKAGE = "pack.gpkg"
WORKBOOK = "pack.xlsx"
