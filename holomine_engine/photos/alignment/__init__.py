"""Aligning overlapping photos: features, matches, the adjustment of every pose, and the relief that they show."""
