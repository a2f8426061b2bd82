"""Searching a task by eye, on the whole screen, for what no detector knows."""
