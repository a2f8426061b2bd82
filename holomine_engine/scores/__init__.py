"""Judging and calibrating any model's scores."""
