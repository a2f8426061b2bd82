"""The `holomine` command. With --json-lines it speaks JSON lines, which is how the plugin runs it."""

import argparse
import difflib
import gc
import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

from .. import __version__
from ..errors import InputError
from ..language import noted, tr, translation_notice
from ..work.launching import stop_when_asked
from ..work.progress import Event, Progress
from . import JOBS
from .api import run_job
from .loading import skip_unused_libraries
from .spec import Kind

# What argparse itself says. Python brings no catalogues, so these are in ours.
_ARGPARSE_WORDS = (
    noted("usage: "),
    noted("positional arguments"),
    noted("options"),
    noted("show this help message and exit"),
    noted("show program's version number and exit"),
    noted("%(prog)s: error: %(message)s\n"),
    noted("the following arguments are required: %s"),
    noted("unrecognized arguments: %s"),
    noted("argument %(argument_name)s: %(message)s"),
    noted("invalid choice: %(value)r (choose from %(choices)s)"),
    noted("expected one argument"),
    noted("expected at least one argument"),
    noted("ambiguous option: %(option)s could match %(matches)s"),
)


def _parser(chosen: str | None = None) -> argparse.ArgumentParser:
    """If the `chosen` word names a job, it knows only that one, which is much quicker to build."""
    argparse._ = tr  # type: ignore[attr-defined]
    parser = argparse.ArgumentParser(
        "holomine",
        description=tr("Humanitarian mine action: imagery, risk and priorities."),
        epilog=" ".join(translation_notice()),
    )
    parser.add_argument("--version", action="version", version=f"holomine {__version__}")
    commands = parser.add_subparsers(dest="job", metavar="JOB", required=True)
    for job in [JOBS[chosen]] if chosen in JOBS else JOBS.values():
        command = commands.add_parser(job.name, help=tr(job.title), description=tr(job.help))
        for parameter in job.parameters:
            text = parameter.description.replace("%", "%%")
            if parameter.positional:
                several = "+" if parameter.multiple else None
                command.add_argument(parameter.name, metavar=parameter.name.upper(), nargs=several, help=text)
            elif parameter.kind is Kind.FLAG:
                command.add_argument(parameter.flag, action="store_true", help=text)
            elif parameter.repeated:
                command.add_argument(parameter.flag, action="append", help=tr("{text} Repeat it for each.", text=text))
            elif parameter.multiple:
                command.add_argument(
                    parameter.flag, action="extend", nargs="+", help=tr("{text} One or more.", text=text)
                )
            else:
                command.add_argument(parameter.flag, required=parameter.required, help=text)
        command.add_argument(
            "--json-lines", action="store_true", help=tr("Print progress and the result as JSON lines.")
        )
    return parser


def _parsed(words: Sequence[str]) -> dict[str, Any]:
    """Exits if the words are wrong. For a misspelt job it names the nearest, where argparse would list them all."""
    chosen = next(iter(words), "")
    parser = _parser(chosen)
    if chosen not in JOBS and (nearest := difflib.get_close_matches(chosen, JOBS, n=1, cutoff=0.8)):
        cause = tr("There is no job called '{name}'.", name=chosen)
        parser.error(" ".join([cause, tr("Did you mean '{nearest}'?", nearest=nearest[0])]))
    return vars(parser.parse_args(words))


def _json_lines() -> Callable[[Event], None]:
    # Libraries print too. Their output moves to stderr, so that stdout carries events alone.
    events = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    return lambda event: print(json.dumps(event, default=str), file=events, flush=True)


def _terminal() -> Callable[[Event], None]:
    live = sys.stderr.isatty()
    # Windows's console shows escape codes as text, so the line of progress is wiped with spaces.
    width = shutil.get_terminal_size().columns - 1
    wipe = f"\r{' ' * width}\r" if live else ""
    shown = time.monotonic()

    def show(event: Event) -> None:
        nonlocal shown
        if event["type"] == "result":
            print(wipe, end="", file=sys.stderr, flush=True)
            print("\n".join([*event["warnings"], *event["summary"]]))
        elif event["type"] != "progress":
            prefix = {"info": "", "warning": tr("warning: "), "error": tr("error: ")}.get(event["type"], "reply: ")
            print(f"{wipe}{prefix}{event['text']}", file=sys.stderr)
        elif time.monotonic() - shown > (0.1 if live else 30):
            shown = time.monotonic()
            line = f"{event['fraction']:4.0%} {event['text']}"
            print(f"{wipe}{line[:width]}" if live else f"{line}\n", end="", file=sys.stderr, flush=True)

    return show


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the job that the arguments name. Returns the exit code: 1 for bad input, and 70 for a fault of ours."""
    streams: tuple[Any, ...] = (sys.stdout, sys.stderr)
    for stream in streams:
        # In a file or a pipe, Windows would use a code page that may have no Cyrillic.
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    words = sys.argv[1:] if arguments is None else arguments
    values = _parsed(words)
    stop_when_asked()
    send = _json_lines() if values.pop("json_lines") else _terminal()
    try:
        result = run_job(values.pop("job"), values, Progress(send))
    except InputError as error:
        send({"type": "error", "text": str(error)})
        return 1
    except KeyboardInterrupt:
        send({"type": "error", "text": tr("Cancelled.")})
        return 130
    except MemoryError:
        send({"type": "error", "text": tr("There is not enough memory. Close other programs, or split the input.")})
        return 1
    except Exception as error:
        if os.environ.get("HOLOMINE_DEBUG"):
            raise
        cause = f"{type(error).__name__}: {error}"
        send(
            {
                "type": "error",
                "text": tr("HoloMine has a fault ({cause}). Set HOLOMINE_DEBUG=1 to see where it is.", cause=cause),
            }
        )
        return 70
    send({"type": "result", "summary": result.summary, "warnings": result.warnings, "figures": result.figures})
    return 0


def command() -> int:
    """`main`, in a process that does nothing else."""
    skip_unused_libraries()
    gc.set_threshold(10_000)  # At Python's 700, a job on a large survey spends much of its time looking for garbage.
    try:
        return main()
    finally:
        gc.freeze()  # Or Python would search all of its objects for garbage, only to exit.
