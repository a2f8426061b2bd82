"""How detectors for photos are trained."""
