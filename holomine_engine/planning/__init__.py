"""Priority clusters under a budget."""
