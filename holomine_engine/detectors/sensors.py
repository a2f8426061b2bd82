"""Which Sensor a job is about."""

from collections.abc import Iterable
from pathlib import Path

from ..detection.datasets import Dataset
from ..detection.model import Detector
from ..detection.sensor import Sensor
from ..photos.sensor import PHOTOS
from ..sonar.sensor import SONAR

SENSORS = {sensor.name: sensor for sensor in (PHOTOS, SONAR)}


def choose_sensor(name: str | None, model: Path | None, datasets: Iterable[Dataset]) -> Sensor:
    """The one that the user named; or else the model's, or the data sets', or photos."""
    name = name or (Detector(model).card.sensor if model else None)
    return SENSORS[name or next((dataset.sensor for dataset in datasets if dataset.sensor), PHOTOS.name)]
