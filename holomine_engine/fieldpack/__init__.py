"""Files for field teams, and what they bring back."""

FORMAT = 1
MANIFEST = "pack.json"
