"""How detectors for sonar are trained."""
