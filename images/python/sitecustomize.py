"""Flushes standard output by line, as on a terminal, so that a killed program keeps it.

PYTHONUNBUFFERED would do too, but costs a system call for every argument of print().
"""
import io
import sys

if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(line_buffering=True)
