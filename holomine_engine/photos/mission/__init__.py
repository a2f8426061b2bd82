"""Planning a flight: the pattern of lines, the route over the terrain, and the files that a drone reads."""
