"""Drone photos and orthomosaics: from camera tags to contacts on the ground."""
