"""Flight lines as plain KML, and the few XML steps that DJI's missions share with it."""

from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring  # nosec B405 # It only writes.

import numpy as np

from ...geometry.geodesy import WGS84, convert


def new_document(**namespaces: str) -> tuple[Element, Element]:
    """A KML file's root, with more namespaces by their prefixes, and its Document."""
    prefixes = {f"xmlns:{prefix}": address for prefix, address in namespaces.items()}
    root = Element("kml", {"xmlns": "http://www.opengis.net/kml/2.2", **prefixes})
    return root, add(root, "Document")


def add(parent: Element, tag: str, text: Any = None, **attributes: str) -> Element:
    """A new last child of `parent`."""
    child = SubElement(parent, tag, attributes)
    child.text = None if text is None else str(text)
    return child


def to_bytes(root: Element) -> bytes:
    """The file's content."""
    indent(root)
    return bytes(tostring(root, "UTF-8", xml_declaration=True))


# English: flight apps may lack other letters.
def lines_kml(
    lines: list[np.ndarray], epsg: int, height_m: float, summary: list[str], facts: Mapping[str, Any]
) -> bytes:
    """Lines of shape (2, 2), in metres of the zone `epsg`, at a height above the ground."""
    root, document = new_document()
    add(document, "name", "HoloMine flight lines")
    add(document, "description", "\n".join(summary))
    data = add(document, "ExtendedData")
    for name, value in facts.items():
        add(add(data, "Data", name=name), "value", value)
    for number, line in enumerate(lines, 1):
        mark = add(document, "Placemark")
        add(mark, "name", f"Flight line {number}")
        path = add(mark, "LineString")
        add(path, "altitudeMode", "relativeToGround")
        points = [f"{lon:.8f},{lat:.8f},{height_m:.1f}" for lon, lat in convert(line, epsg, WGS84)]
        add(path, "coordinates", " ".join(points))
    return to_bytes(root)
