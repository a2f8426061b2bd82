"""XMP as a flat dictionary, whether a maker writes attributes, elements or nested structures."""

import io
import math
from typing import Any
from xml.etree.ElementTree import Element  # nosec B405 # Only the type: defusedxml parses.

from defusedxml import DefusedXmlException, ElementTree

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_MAKERS = ("drone-dji", "drone", "drone-skydio", "drone-parrot", "camera")


def flatten(packet: bytes | str) -> dict[str, str]:
    """Keys are lower case, such as 'drone-dji:gimbalyawdegree' or 'drone-skydio:cameraorientationned/yaw'.

    Makers are told apart by prefix, because their namespace addresses change between firmwares.
    A damaged packet gives no tags.
    """
    data = packet.encode() if isinstance(packet, str) else packet
    prefixes: dict[str, str] = {}
    try:
        parser: Any = ElementTree.iterparse(io.BytesIO(data[data.find(b"<") : data.rfind(b">") + 1]), ["start-ns"])
        for _, (prefix, address) in parser:
            prefixes.setdefault("{" + address, prefix)
    except (ElementTree.ParseError, DefusedXmlException):
        return {}
    tags: dict[str, str] = {}

    def key(parent: str, name: str) -> str:
        address, _, local = name.rpartition("}")
        if name.startswith(_RDF):
            return parent
        return (f"{parent}/{local}" if parent else f"{prefixes.get(address, '')}:{local}").lower()

    def visit(element: Element, path: str) -> None:
        tags.update({key(path, name): value for name, value in element.items() if not name.startswith(_RDF)})
        if text := (element.text or "").strip():
            tags[path] = f"{tags[path]},{text}" if element.tag == _RDF + "li" and path in tags else text
        for child in element:
            visit(child, key(path, child.tag))

    for block in parser.root.iter(_RDF + "RDF"):
        visit(block, "")
    return tags


def number(value: Any) -> float | None:
    """A tag's number, written as a decimal or a fraction. None if it is absent, 0/0 or not a number."""
    try:
        top, _, bottom = value.partition("/") if isinstance(value, str) else (value, "", "")
        result = float(top) / float(bottom or 1)
    except (TypeError, ValueError, ZeroDivisionError):
        return None
    return result if math.isfinite(result) else None


def numbers(text: str | None, count: int) -> list[float] | None:
    """Exactly `count` comma-separated numbers, or None."""
    values = [value for part in (text or "").split(",") if (value := number(part)) is not None]
    return values if len(values) == count else None


def maker_number(tags: dict[str, str], *names: str) -> float | None:
    """The first of these tags that any drone maker's namespace gives as a number."""
    keys = (f"{prefix}:{name}" for name in names for prefix in _MAKERS)
    return next((value for key in keys if (value := number(tags.get(key))) is not None), None)


def exif_text(value: Any) -> str:
    """An EXIF string, without the NULs and spaces that pad it."""
    text = value.decode("ascii", "ignore") if isinstance(value, bytes) else str(value or "")
    return text.partition("\0")[0].strip()
