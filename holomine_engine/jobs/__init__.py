"""One declaration a job. This package imports only the standard library, so QGIS can load it."""

from . import detectors, photos, planning, review, risk, sonar, upkeep

JOBS = {
    job.name: job
    for job in (*photos.JOBS, *sonar.JOBS, *review.JOBS, *detectors.JOBS, *risk.JOBS, *planning.JOBS, *upkeep.JOBS)
}
