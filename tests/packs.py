"""Making a field pack, reading it back with GDAL, and filling it in as a team would."""

import numpy as np
import pyogrio
import pyogrio.raw
import pyproj
import shapely
import xlsxwriter

from holomine_engine.jobs.api import run_job

NOTES = ["=1+1", "<b>Обережно, міни!</b> & ґанок", "لغم قرب البئر", "cañón ¿aquí? [% 1+1 %]"]


def export(folder, *layers, **options):
    return folder / "pack", run_job("export-field-pack", {"layers": list(layers), "out": folder / "pack", **options})


def read(path, layer=None, **options):
    """Rows, with their shapes in degrees."""
    meta, _, wkb, columns = pyogrio.raw.read(path, layer, force_2d=True, **options)
    found = [dict(zip(meta["fields"], values, strict=True)) for values in zip(*columns, strict=True)]
    if wkb is not None:
        to_degrees = pyproj.Transformer.from_crs(meta["crs"], 4326, always_xy=True)
        for row, shape in zip(found, shapely.from_wkb(wkb), strict=True):
            row["geometry"] = shapely.transform(
                shape, lambda points: np.transpose(to_degrees.transform(*points.T.tolist()))
            )
    return found


def sheet(path, name):
    """GDAL takes the header of a sheet that is all text for a row."""
    rows = read(path, name)
    if rows and "Field1" in rows[0]:
        return [dict(zip(rows[0].values(), row.values(), strict=True)) for row in rows[1:]]
    return rows


def filled_in(pack, path, contacts=None, areas=None, new=(), reverse=False):
    """A copy of the pack's workbook, with these values by id and these new rows of contacts."""
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        for name in pyogrio.list_layers(pack / "pack.xlsx")[:, 0]:
            rows, page = sheet(pack / "pack.xlsx", name), book.add_worksheet(name)
            header = list(rows[0]) if rows else ["empty"]
            answers = {"contacts": contacts, "areas": areas}.get(name) or {}
            page.write_row(0, 0, header)
            rows = rows[::-1] if reverse else rows
            for line, row in enumerate([*rows, *(new if name == "contacts" else ())], 1):
                row = row | answers.get(row.get(header[0]), {})
                page.write_row(line, 0, [row.get(key) if row.get(key) == row.get(key) else None for key in header])
    return path
