"""Makes what a program has printed survive a crash or a time limit, and lets it recurse deeply.

Standard output is flushed by line, as on a terminal. PYTHONUNBUFFERED would do too, but costs a
system call for every argument of print(). With CEE_LINE_BUFFERED=0 it keeps a pipe's buffer, which
is flushed when a signal is about to end the program. At a limit that signal is SIGXCPU.

It is also where an interpreter that was started before its job waits: see docs/sandbox.md.

The modules signal and ctypes would double the time to start, so this uses their C halves.
"""
import io
import os
import sys

WAIT_NOTE = "/tmp/.cee-wait"


def flush_on_signals() -> None:
    import _signal

    def flush() -> None:
        for stream in (sys.stdout, sys.__stdout__):
            try:
                if stream:
                    stream.flush()
            except Exception:  # It is closed, or the signal came in the midst of a write.
                pass

    def at_limit(number: int, _frame: object) -> None:
        flush()
        _signal.signal(number, _signal.SIG_DFL)
        _signal.raise_signal(number)

    def at_crash(number: int) -> None:
        flush()
        _signal.raise_signal(number)

    _signal.signal(_signal.SIGXCPU, at_limit)
    if "faulthandler" not in sys.modules:
        handle_at_once((_signal.SIGSEGV, _signal.SIGBUS, _signal.SIGABRT, _signal.SIGFPE,
                        _signal.SIGILL), at_crash)


def handle_at_once(numbers: tuple[int, ...], function: object) -> None:
    """Python's own handlers wait for the next bytecode, which never comes after a crash."""
    import atexit
    ffi = __import__("_ctypes")
    c_int = type("c_int", (ffi._SimpleCData,), {"_type_": "i"})
    handler = type("Handler", (ffi.CFuncPtr,), {
        "_flags_": ffi.FUNCFLAG_CDECL, "_argtypes_": (c_int,), "_restype_": None})(function)
    # sysv_signal() restores the default action before it calls the handler.
    sysv_signal = ffi.dlsym(ffi.dlopen(None), "sysv_signal")

    def install(action: object) -> None:
        for number in numbers:
            ffi.call_function(sysv_signal, (number, action))

    install(handler)
    # This keeps the handler alive, and removes it before the interpreter is torn down.
    atexit.register(lambda _kept: install(None), handler)


def fit_c_recursion_to_stack() -> None:
    """Python 3.13 counts calls that pass through C, as those under functools.cache do, against a
    fixed allowance that is meant for a stack of 8 MB. This scales the main thread's to its stack.
    """
    import resource
    ffi = __import__("_ctypes")
    c_int = type("c_int", (ffi._SimpleCData,), {"_type_": "i"})
    get_state = type("Function", (ffi.CFuncPtr,), {
        "_flags_": ffi.FUNCFLAG_CDECL | ffi.FUNCFLAG_PYTHONAPI,
        "_restype_": type("c_void_p", (ffi._SimpleCData,), {"_type_": "P"})})
    state = get_state(ffi.dlsym(ffi.dlopen(None), "PyThreadState_Get"))()
    # py_recursion_limit and c_recursion_remaining of PyThreadState, in cpython/pystate.h.
    int_at = c_int.from_address  # type: ignore[attr-defined]
    limit, remaining = int_at(state + 48), int_at(state + 52)
    stack_mb = resource.getrlimit(resource.RLIMIT_STACK)[0] >> 20
    if limit.value == sys.getrecursionlimit() and stack_mb > 8:
        remaining.value += (stack_mb - 8) * 10_000 // 8


def watch_recursion_limit() -> None:
    """A program that leaves the limit alone stops long before the allowance, and pays nothing."""
    import _thread
    set_limit, waiting = sys.setrecursionlimit, {_thread.get_ident()}

    def setrecursionlimit(limit: int, /) -> None:
        set_limit(limit)
        if _thread.get_ident() in waiting:
            waiting.clear()
            fit_c_recursion_to_stack()

    setrecursionlimit.__doc__ = set_limit.__doc__
    sys.setrecursionlimit = setrecursionlimit


def wait_for_job() -> None:
    """Python looks at the program and its folder only after this."""
    os.kill(os.getpid(), sys.modules["_signal"].SIGSTOP)
    with open(WAIT_NOTE, "rb", buffering=0) as note:
        arguments = [os.fsdecode(word) for word in note.read().split(b"\0")[:-1]]
    os.unlink(WAIT_NOTE)
    sys.argv += arguments
    sys.orig_argv += arguments


if sys.implementation.cache_tag == "cpython-313" and sys.maxsize > 2**32:
    watch_recursion_limit()

if os.environ.get("CEE_LINE_BUFFERED") == "0":
    flush_on_signals()
elif isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(line_buffering=True)

# The variable is taken away, so that the processes that a program starts do not pay for it too.
if "CEE_PRELOAD" in os.environ:
    __import__(os.environ.pop("CEE_PRELOAD"))

if os.access(WAIT_NOTE, os.F_OK):
    wait_for_job()
