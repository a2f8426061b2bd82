"""One declaration a job. This package imports only the standard library, so QGIS can load it."""

from . import detectors, fieldpack, flights, holograms, photos, planning, review, risk, sonar, upkeep

_SUBJECTS = (photos, flights, sonar, holograms, review, detectors, risk, planning, fieldpack, upkeep)
JOBS = {job.name: job for subject in _SUBJECTS for job in subject.JOBS}
