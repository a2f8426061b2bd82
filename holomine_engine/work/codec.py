"""Tasks and outcomes as JSON and raw bytes. Unlike a pickle, reading them back can build only the engine's records."""

import dataclasses
import json
import sys
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
import shapely

_ENGINE = __name__.removesuffix("work.codec")


def _name(kind: type) -> str:
    return f"{kind.__module__.removeprefix(_ENGINE)}:{kind.__name__}"


def encode(value: Any, describe: Callable[[Path], Any] = str) -> tuple[str, bytes]:
    """Every JSON list starts with a word for what it holds. `describe` gives what stands for a path."""
    data = bytearray()

    def span(content: bytes) -> list[int]:
        data.extend(content)
        return [len(data) - len(content), len(data)]

    def tree(item: Any) -> Any:
        match item:
            case Enum():
                return ["enum", _name(type(item)), item.value]
            case np.ndarray():
                return ["array", item.dtype.str, item.shape, span(item.tobytes())]
            case np.generic():
                return item.item()
            case bytes():
                return ["bytes", span(item)]
            case shapely.Geometry():
                return ["shape", span(item.wkb)]
            case Path():
                return ["path", describe(item)]
            case list() | tuple():
                return ["list" if isinstance(item, list) else "tuple", *map(tree, item)]
            case dict():
                return ["dict", *map(tree, item.items())]
            case _ if dataclasses.is_dataclass(item):
                return [
                    "record",
                    _name(type(item)),
                    *(tree(getattr(item, field.name)) for field in dataclasses.fields(item)),
                ]
        return item

    return json.dumps(tree(value)), bytes(data)


def _record_type(name: str) -> Any:
    module, _, title = name.partition(":")
    kind = getattr(sys.modules[_ENGINE + module], title)
    if not (isinstance(kind, type) and (dataclasses.is_dataclass(kind) or issubclass(kind, Enum))):
        raise ValueError(f"{name} is not a record")
    return kind


def decode(text: str, data: bytes) -> Any:
    """The value that `encode` was given."""

    def value(item: Any) -> Any:
        match item:
            case ["enum", name, member]:
                return _record_type(name)(member)
            case ["array", dtype, shape, [start, end]]:
                return np.frombuffer(data[start:end], dtype).reshape(shape).copy()
            case ["bytes", [start, end]]:
                return data[start:end]
            case ["shape", [start, end]]:
                return shapely.from_wkb(data[start:end])
            case ["list" | "tuple" | "dict" as kind, *parts]:
                return {"list": list, "tuple": tuple, "dict": dict}[kind](map(value, parts))
            case ["record", name, *fields]:
                return _record_type(name)(*map(value, fields))
        return item

    return value(json.loads(text))
