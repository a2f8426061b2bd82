"""Scoring a detector on labelled images."""
