"""Write the QGIS side's strings as a Qt Linguist file: python tools/list_strings.py holomine_uk.ts

Qt's own lister would miss the jobs' titles, labels and help, which are translated when their dialogs are built.
"""

import ast
import sys
from html import escape
from pathlib import Path

from holomine_engine.jobs import JOBS

ROOT = Path(__file__).parents[1]


def strings() -> list[str]:
    found = set()
    for path in (
        path for package in ("holomine_qgis", "processing_algorithms") for path in (ROOT / package).rglob("*.py")
    ):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.Call(func=ast.Name(id="tr"), args=[ast.Constant(value=str(text))]):
                    found.add(text)
    for job in JOBS.values():
        found |= {job.title, job.group, job.help}
        for parameter in job.parameters:
            found |= {parameter.label, parameter.help, *(title for _, title in parameter.counts)}
            found |= {name.replace("_", " ").capitalize() for name, _ in parameter.layers}
    return sorted(found)


if __name__ == "__main__":
    messages = "".join(
        f'<message><source>{escape(text)}</source><translation type="unfinished"/></message>\n' for text in strings()
    )
    head = '<?xml version="1.0" encoding="utf-8"?>\n<TS version="2.1"><context><name>HoloMine</name>\n'
    Path(sys.argv[1]).write_text(f"{head}{messages}</context></TS>\n", encoding="utf-8")
