from .jobs.cli import command

raise SystemExit(command())
