"""Tiled inference, fusion of views, training and evaluation, for any sensor."""
