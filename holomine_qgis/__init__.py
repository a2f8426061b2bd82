"""The plugin's entry, its settings and the engine launcher."""
