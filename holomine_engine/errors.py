"""The error that users see."""


class InputError(Exception):
    """The input cannot be used. The message names the cause and, where there is one, the fix."""
