"""Geodesy and shapes. Nothing here reads or writes a file."""
