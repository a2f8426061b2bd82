"""Training and testing hologram models. Only this package of the holograms imports torch."""
