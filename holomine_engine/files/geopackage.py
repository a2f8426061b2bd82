"""Writing layers into a GeoPackage.

A file that exists is changed in place, in one transaction. Renaming over it corrupts it if QGIS has it open, and
copying over it loses what was written meanwhile. Its other layers stay.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from .. import __version__
from ..errors import InputError
from ..language import tr
from .catalogue import add_style, begin_geopackage, renew_style
from .database import columns_of, connect, quoted, tables_of, transaction
from .disk import beside, make_durable, take_new_name
from .layer_swap import layout_of, swap_in, watch_for_edits
from .shape_blobs import wkb_of
from .vector_library import pyogrio

FORMAT = 2  # Of the layers that carry a record: grids, risk cells and plans. Surveys have their own.
RECORD_KEY = "HOLOMINE"


def record_of(job: str, parameters: Mapping[str, Any], **more: Any) -> dict[str, Any]:
    """What made an output, from the arguments of its job. Files are named without their folders."""
    given = {name: value for name, value in parameters.items() if name != "progress" and value not in (None, [])}
    named = json.loads(json.dumps(given, default=lambda path: Path(path).name))
    return {"format": FORMAT, "version": __version__, "job": job, "parameters": named, **more}


def record_in(info: Mapping[str, Any]) -> dict[str, Any]:
    """The record of a layer that pyogrio has described; empty if HoloMine did not write it."""
    return dict(json.loads((info["layer_metadata"] or {}).get(RECORD_KEY, "{}")))


def check_writable(path: Path) -> set[str]:
    """Fail before the work, not after it, if no GeoPackage can be written here. Returns the tables there now."""
    with beside(path) as probe:
        probe.touch()
    if not path.exists():
        return set()
    with connect(path) as database:
        tables = tables_of(database)
    if tables and "gpkg_contents" not in tables:
        raise InputError(tr("{file} is not a GeoPackage, and writing one would replace its data.", file=path.name))
    return tables


def check_replaceable(path: Path, layers: list[str], jobs: tuple[str, ...]) -> None:
    """Only layers that one of `jobs` wrote may be written over."""
    for layer in check_writable(path).intersection(layers):
        record = record_in(pyogrio.read_info(path, layer))
        if record.get("job") not in jobs or record["format"] > FORMAT:
            raise InputError(
                tr(
                    "{file} already has a layer '{layer}' of another kind. Choose another name.",
                    file=path.name,
                    layer=layer,
                )
            )


class Package:
    """The layers that one job writes into a GeoPackage. `writing` makes one, and saves them all or none.

    `notes` tell the user of each edited layer that was kept under another name. Read them after the block has ended.
    """

    def __init__(self, path: Path, draft: Path, stack: ExitStack) -> None:
        self.notes: list[str] = []
        self._path = path
        self._draft = draft
        self._stack = stack
        self._live: sqlite3.Connection | None = None
        self._styles: dict[str, str | None] = {}
        self._read: set[str] = set()

    def rows(self, layer: str) -> list[dict[str, Any]]:
        """What the layer holds now, with each shape under "geometry". Nobody can change it until the block ends.

        To add to a layer, read it here, and write these rows and the new ones.
        """
        database = self._locked()
        self._read.add(layer)
        if layer not in tables_of(database):
            return []
        layout = layout_of(database, layer)
        rows = [dict(row) for row in database.execute(f"SELECT * FROM {quoted(layer)}")]  # nosec B608
        for row in rows:
            del row[layout.key]
            row["geometry"] = shapely.from_wkb(wkb_of(row.pop(layout.geometry, None)))
        return rows

    def write_layer(
        self,
        layer: str,
        columns: Mapping[str, np.ndarray],
        wkb: np.ndarray | None,
        kind: str | None,
        crs: str | None,
        style: str | None,
        record: dict[str, Any] | None = None,
    ) -> None:
        """Add the layer or replace it. `columns` and `wkb` are (features,), and `kind` is a type such as "Point".

        `style` names its default style in styles/, which does not replace one that the user has saved.
        """
        names = {name.lower() for name in columns}
        # The columns may be the user's, and any may have a name that GDAL keeps for itself.
        options = {key: f"{name}_" for key, name in (("FID", "fid"), ("GEOMETRY_NAME", "geom")) if name in names}
        pyogrio.raw.write(
            str(self._draft),
            wkb,
            [np.ma.getdata(column) for column in columns.values()],
            list(columns),
            [np.ma.getmaskarray(column) if np.ma.is_masked(column) else None for column in columns.values()],
            layer=layer,
            driver="GPKG",
            geometry_type=kind,
            crs=crs,
            dataset_options={"VERSION": "1.3"},
            layer_options=options,
            layer_metadata=record and {RECORD_KEY: json.dumps(record)},
        )
        self._styles[layer] = style

    def write_table(self, table: str, columns: Mapping[str, np.ndarray]) -> None:
        """Add or replace a table without shapes."""
        self.write_layer(table, columns, None, None, None, None)

    def _locked(self) -> sqlite3.Connection:
        if not self._live:
            self._live = self._stack.enter_context(transaction(self._path))
            begin_geopackage(self._live)
        return self._live

    def _add_styles(self, database: sqlite3.Connection) -> None:
        for layer, style in self._styles.items():
            if style:
                add_style(database, layer, style, layout_of(database, layer).geometry or "")
                renew_style(database, layer, style)

    def _save_as_new_file(self) -> bool:
        with transaction(self._draft) as database:
            self._add_styles(database)
            for layer in self._styles:
                watch_for_edits(database, layer, list(columns_of(database, layer)))
        return take_new_name(self._draft, self._path)

    def _save(self) -> None:
        make_durable(self._draft, self._path)
        if not self._path.exists() and self._save_as_new_file():
            return
        database = self._locked()
        database.execute("ATTACH ? AS draft", (str(self._draft),))
        for layer in self._styles:
            if kept := swap_in(database, layer, layer in self._read):
                self.notes.append(
                    tr(
                        "The earlier layer {layer} may hold edits. It is kept as the layer {kept}.",
                        layer=layer,
                        kept=kept,
                    )
                )
        self._add_styles(database)


@contextmanager
def writing(path: Path) -> Iterator[Package]:
    """Write layers into a new or existing GeoPackage. They are saved together when the block ends."""
    with beside(path) as draft, ExitStack() as stack:
        package = Package(path, draft, stack)
        yield package
        package._save()
