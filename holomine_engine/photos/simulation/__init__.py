"""Rendered training images and flights, with known truth."""
