"""Joining surveys, and copies of one survey that were reviewed apart."""
