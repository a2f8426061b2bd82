"""Ray-traced sidescan pictures and surveys."""
