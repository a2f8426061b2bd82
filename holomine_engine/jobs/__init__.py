"""One declaration a job. This package imports only the standard library, so QGIS can load it."""

from . import detectors, holograms, photos, planning, review, risk, upkeep

JOBS = {job.name: job for group in (photos, holograms, review, detectors, risk, planning, upkeep) for job in group.JOBS}
