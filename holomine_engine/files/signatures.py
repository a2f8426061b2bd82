"""Telling a zip file that HoloMine wrote from one that a person has saved since, such as a spreadsheet or a mission.

The signature is the zip file's comment. Programs ignore it, and drop it when they save the file again.
"""

import io
import zipfile
from pathlib import Path


def signed(content: bytes, signature: str) -> bytes:
    """The zip file's content, with the signature."""
    file = io.BytesIO(content)
    with zipfile.ZipFile(file, "a") as archive:
        archive.comment = signature.encode()
    return file.getvalue()


def is_signed(path: Path, signature: str) -> bool:
    """Whether the file is a zip file with this signature."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == signature.encode()
    except zipfile.BadZipFile:
        return False
