"""Jobs that run several others, as a user would."""
