"""Long work in pieces that are kept as they finish, and may be done on other computers."""
