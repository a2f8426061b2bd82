"""The survey report: what was flown, seen, found and proposed in one task, and by whom."""
