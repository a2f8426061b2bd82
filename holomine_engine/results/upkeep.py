"""What set-up returns."""

from dataclasses import dataclass

from . import Result


@dataclass(frozen=True, kw_only=True)
class SetUpResult(Result):
    """Of set-up-engine."""

    engine: str  # The folder of the new Python environment.
