"""The format version that every stored file carries. Standard library only."""

from ..errors import InputError
from ..language import tr


def check_format(found: int, newest: int, name: object) -> None:
    """Refuse the file called `name` if its format is newer than the `newest` that this HoloMine knows."""
    if found > newest:
        raise InputError(tr("{name} was written by a newer HoloMine. Update HoloMine to use it.", name=name))
