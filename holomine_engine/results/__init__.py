"""What each job returns. Standard library only, so that QGIS can read them too."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Result:
    """What a finished job reports. A job that has figures returns a subclass, with a field for each.

    `summary` and `warnings` are lines for a person to read. Warnings are shown first.
    """

    summary: list[str]
    warnings: list[str] = field(default_factory=list)

    @property
    def figures(self) -> dict[str, Any]:
        """Every field but the summary and the warnings, by name, as `--json-lines` prints them."""
        return {name: value for name, value in asdict(self).items() if name not in ("summary", "warnings")}
