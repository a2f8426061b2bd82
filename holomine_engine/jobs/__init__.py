"""One declaration a job. This package imports only the standard library, so QGIS can load it."""

from . import detectors, fieldpack, photos, planning, review, risk, upkeep

JOBS = {
    job.name: job
    for job in (*photos.JOBS, *review.JOBS, *detectors.JOBS, *risk.JOBS, *planning.JOBS, *fieldpack.JOBS, *upkeep.JOBS)
}
