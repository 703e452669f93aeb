"""Flushes standard output by line, as on a terminal, so that a killed program keeps it.

PYTHONUNBUFFERED would do too, but costs a system call for every argument of print().
"""
import sys

if sys.stdout is not None:
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
