"""The panel in which control points are picked: a click in a photo, then one on the map."""
