"""Grids of cells, and what is laid over them. Risk maps, plans and field packs share these."""
