"""What is known of each cell: past events, distances, and values from other layers."""
