"""The planning panel."""
