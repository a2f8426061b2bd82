"""Running jobs again while QGIS shows their outputs. This file runs inside QGIS, through runner.py."""

from qgis import core, processing, utils

from user import log_of, project, run_dialog, settle


def run_again(grid, model, raster, hazards, pack):
    risk = project.addMapLayer(core.QgsRasterLayer(raster, "My risk"))
    risk.renderer().setOpacity(0.3)
    packed = project.addMapLayer(core.QgsVectorLayer(f"{pack}/pack.gpkg|layername=contacts", "My pack"))
    packed.setSubsetString("fid = 2")
    packed.setOpacity(0.4)
    utils.iface.mapCanvas().zoomToFullExtent()
    settle()

    def seen():
        return {
            "layers": sorted((each.name(), each.source(), each.isValid()) for each in (risk, packed)),
            "styles": [risk.renderer().type(), risk.renderer().opacity(), packed.renderer().type(), packed.opacity()],
            "risk": float(risk.as_numpy(bands=[0]).sum()),
            "stand_offs": [feature["standoff_m"] for feature in packed.getFeatures()],
        }

    before = seen()
    # The first runs in the background, and the second on the main thread.
    dialog, _ = run_dialog("holomine:predict_risk", {"INPUT": grid, "MODEL": model, "OUTPUT": raster})
    processing.run("holomine:export_field_pack", {"INPUT": [hazards], "STAND_OFF": 60, "OUTPUT": pack})
    settle()
    return {"before": before, "after": seen(), "log": log_of(dialog)}
