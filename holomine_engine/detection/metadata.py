"""An ONNX file's metadata, read without loading its networks, which is slow."""

from collections.abc import Iterator

# Field numbers in onnx.proto: ModelProto.metadata_props, and the key and value of each of its entries.
_METADATA = 14
_KEY = 1
_VALUE = 2
_NUMBER = 0  # Protobuf's wire types. A ModelProto has no others.
_BYTES = 2


def read_metadata(content: bytes) -> dict[str, str]:
    """Raises ValueError if the content is not a protobuf message."""
    entries = [dict(_fields(value)) for number, value in _fields(content) if number == _METADATA]
    return {entry.get(_KEY, b"").decode(): entry.get(_VALUE, b"").decode() for entry in entries}


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and content of each field that is text or a message."""
    place = 0
    while place < len(message):
        tag, place = _varint(message, place)
        length, place = _varint(message, place)
        if tag % 8 == _BYTES and place + length <= len(message):
            yield tag // 8, message[place : place + length]
            place += length
        elif tag % 8 != _NUMBER:
            raise ValueError("not a protobuf message")


def _varint(message: bytes, start: int) -> tuple[int, int]:
    """The number that begins at `start`, and where it ends."""
    number = 0
    for index, byte in enumerate(message[start : start + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, start + index + 1
    raise ValueError("not a protobuf message")
