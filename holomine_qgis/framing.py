"""Showing the whole of new draft areas. A map of their contacts lies inside them, and would only turn pink."""

from qgis import core, gui

from ..holomine_engine.files.layer_paths import layer_path

MARGIN = 1.15


def bring_into_view(canvas: gui.QgsMapCanvas, drafts: str) -> None:
    """A map that already shows all the areas of this file stays where it is."""
    areas = core.QgsVectorLayer(layer_path(drafts, "areas"))
    if areas.featureCount() > 0:
        box = canvas.mapSettings().layerExtentToOutputExtent(areas, areas.extent())
        if not canvas.extent().contains(box):
            canvas.setExtent(box.scaled(MARGIN))
            canvas.refresh()
