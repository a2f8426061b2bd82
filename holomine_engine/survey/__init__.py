"""The survey: one GeoPackage of contacts, sightings and coverage, the same for every sensor."""
