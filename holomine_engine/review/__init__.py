"""What follows from a review: changed contacts, training sets and comparisons, for any sensor."""
