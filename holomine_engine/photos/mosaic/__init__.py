"""A survey's photos as one picture of the ground, to find one's way by."""
