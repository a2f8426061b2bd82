"""One declaration a job. This package imports only the standard library, so QGIS can load it."""

from . import detectors, holograms, photos, planning, risk

JOBS = {job.name: job for job in (*photos.JOBS, *holograms.JOBS, *detectors.JOBS, *risk.JOBS, *planning.JOBS)}
