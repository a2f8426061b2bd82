"""Users' tables, layers, rasters and images in; GeoPackages and reports out; format versions."""
