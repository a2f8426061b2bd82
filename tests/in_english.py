"""A pytest plugin: tests read English messages, whatever the developer's own language."""

import os

os.environ["LANGUAGE"] = "en"
