"""Makes what a program has printed survive a time limit.

Standard output is flushed by line, as on a terminal. With CEE_LINE_BUFFERED=0 it keeps a pipe's
buffer, which is flushed at a limit, whose signal is SIGXCPU. PyPy lacks the means by which
CPython's image also does so after a crash.
"""
import _signal
import io
import os
import sys


def flush_and_die(number: int, _frame: object) -> None:
    try:
        sys.stdout.flush()
    finally:
        _signal.signal(number, _signal.SIG_DFL)
        os.kill(os.getpid(), number)


if os.environ.get("CEE_LINE_BUFFERED") == "0":
    _signal.signal(_signal.SIGXCPU, flush_and_die)
elif isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(line_buffering=True)
