"""Searching by eye: which part of which photo to look at next, so that all the ground is seen once."""
