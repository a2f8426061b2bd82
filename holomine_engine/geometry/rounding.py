"""Round lengths for scale bars, grid lines and axes: 1, 2 or 5 times a power of ten. Standard library only."""

import math

_TOLERANCE = 1e-9  # So that 0.2 counts as round, although a float cannot hold it exactly.


def round_down(length: float) -> float:
    """The largest round length that is not more than `length`, which must be positive."""
    return max(step for step in _steps_near(length) if step <= length * (1 + _TOLERANCE))


def round_up(length: float) -> float:
    """The smallest round length that is not less than `length`, which must be positive."""
    return min(step for step in _steps_near(length) if step >= length * (1 - _TOLERANCE))


def _steps_near(length: float) -> list[float]:
    decade = 10.0 ** math.floor(math.log10(length))
    return [step * decade for step in (1, 2, 5, 10)]
