"""
The checks that every language is held to, as requests and what is expected of their results.

images/ID/checks/checks.json holds all that is particular to a language; docs/add-a-language.md
describes it.
"""

import base64
import functools
import json
import re
from dataclasses import dataclass
from pathlib import Path

from harness.engine import ROOT, shipped_languages

SETTINGS = {"inherits": None, "inherits_cases": False, "quick": False, "depth": 100_000,
            "stack_depth": None, "smallest_memory_mb": 64, "helpers_in_work_folder": False,
            "moved_entry": None, "built_by": None, "checks": {}, "cases": {}}
CHECK_FIELDS = {"request", "expect", "meaningless", "why", "marks"}
# Checks whose requests differ only in these are the tests of one job, which is compiled once.
RUN_FIELDS = {"args", "stdin", "timeout_ms", "memory_mb", "stack_mb"}
# Options of the interpreters themselves, and what a shell would expand.
ARGUMENTS = ["-h", "--version", "two words", "", "--", "$HOME *", "żółw", "@file", "-e"]
# So far down that the number is in no message by chance.
ERROR_LINE = 73
# Each repeats another check, with the program in a subfolder and with line_buffered false.
MOVED = {"subfolder": "echo", "buffered_raise": "raise", "buffered_hang": "hang",
         "large_stack": "deep", "small_stack": "deep"}


@dataclass
class Check:
    language: str
    name: str
    job: dict
    # Its place among the job's tests, or None if the whole job is its own.
    run: dict | None
    expect: dict
    marks: list[str]


def folder_of(language):
    return ROOT / "images" / language / "checks"


def content(path: Path) -> str | dict[str, str]:
    data = path.read_bytes()
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


def files_in(folder):
    assert folder.is_dir(), f"{folder} is not a folder"
    return {str(path.relative_to(folder)): content(path) for path in sorted(folder.rglob("*"))
            if path.is_file() and path.suffix != ".pyc"}


def joined(text):
    return "\n".join(text) if isinstance(text, list) else text


def read_check(check, folder):
    """Puts the files that its request names into the request."""
    assert check.keys() <= CHECK_FIELDS, f"{folder}: {check.keys() - CHECK_FIELDS} is unknown"
    assert check.get("meaningless", "a reason"), f"{folder}: meaningless needs a reason"
    request = dict(check.get("request", {}))
    if "code_file" in request:
        request["code"] = content(folder / request.pop("code_file"))
    if "code" in request:
        request["code"] = joined(request["code"])
    if "files" in request:
        request["files"] = {name: joined(text) for name, text in request["files"].items()}
    if "folder" in request:
        request["files"] = files_in(folder / request.pop("folder")) | request.get("files", {})
    return check | {"request": request}


@functools.cache
def settings_of(language):
    folder = folder_of(language)
    own = json.loads((folder / "checks.json").read_text())
    assert own.keys() <= SETTINGS.keys(), f"{folder}: {own.keys() - SETTINGS.keys()} is unknown"
    parent = settings_of(own["inherits"]) if "inherits" in own else SETTINGS | {"program": {}}
    settings = parent | {"quick": False} | own
    settings["cases"] = parent["cases"] if own.get("inherits_cases") else {}
    for kind, inherited in (("checks", parent["checks"]), ("cases", settings["cases"])):
        settings[kind] = inherited | {name: read_check(check, folder)
                                      for name, check in own.get(kind, {}).items()}
    if (folder / "program").is_dir():
        settings["program"] = files_in(folder / "program")
    return settings


def starter(language):
    filename = shipped_languages(language)[language]["filename"]
    return content(ROOT / "images" / language / "starter" / filename)


def standard_checks(language, entry, settings):
    """Name: the request and the expectation. Without a source, it runs checks/program/."""
    def mode(name, *args, **fields):
        return {"args": [name, *map(str, args)]} | fields

    hello = starter(language)
    if isinstance(hello, str):
        broken = hello + "\n" * (ERROR_LINE - 1 - hello.count("\n")) + ") unbalanced ]\n"
        hello = {"code": "\ufeff" + hello.replace("\n", "\r\n")}
    else:
        broken, hello = "", {"files": {entry["filename"]: hello}}
    own_arguments = settings["checks"].get("arguments", {}).get("request", {})
    small, depth = settings["smallest_memory_mb"], settings["stack_depth"]
    checks = {
        "hello": (hello, {"stdout": "Hello, world!\n"}),
        "echo": (mode("echo", stdin="żółw €\nplain\n"), {"stdout": "→ żółw € 6\n→ plain 5\n"}),
        "devices": (mode("devices", stdin="through /dev\n"), {"stdout": "through /dev\n"}),
        "args": (mode("args", *ARGUMENTS), {"stdout": "\n".join(ARGUMENTS) + "\n"}),
        "exit": (mode("exit"), {"verdict": "runtime_error", "exit_code": 3, "stderr": "",
                                "stdout": "0123456789\n" * 20000}),
        "raise": (mode("raise"), {"verdict": "runtime_error", "stdout": "before\n",
                                  "stderr_contains": "boom", "stderr_lacks": "\x1b"}),
        "deep": (mode("deep", settings["depth"]), {"stdout": f"{settings['depth']}\n"}),
        "usual": (mode("usual"), {"stdout": "05:30 1.414 scratch\n"}),
        "hog": (mode("hog"), {"verdict": "oom"}),
        "hang": (mode("hang", timeout_ms=entry["timeout_ms"] // 4),
                 {"verdict": "timeout", "stdout": "before\n"}),
        "syntax": ({"code": broken}, {
            "verdict": "compile_error" if entry.get("compile_command") else "runtime_error",
            "stderr_contains": entry["filename"], "stderr_matches": rf"(?<!\d){ERROR_LINE}(?!\d)",
            "stderr_lacks": "\x1b"}),
        # It also sends the kind of arguments that the language has no use for.
        "arguments": ({"env": {"WORD": "$a 'b'", "HOME": "/nowhere"},
                       "compile_args": ["--unused"], "interpreter_args": ["--unused"]},
                      {"stdout": "$a 'b' 42\n", "warned_of": sorted(
                          {"compile_args", "interpreter_args"} - own_arguments.keys())}),
    }
    checks["subfolder"] = (checks["echo"][0], checks["echo"][1] | {
        "warned_of": ["line_buffered"] if entry.get("fixed_buffering") else []})
    checks["buffered_raise"] = checks["raise"]
    if not entry.get("fixed_buffering"):
        checks["buffered_hang"] = checks["hang"]
    if depth:
        deep = mode("deep", depth, memory_mb=1024)
        checks["large_stack"] = (deep | {"stack_mb": 512}, {"stdout": f"{depth}\n"})
        checks["small_stack"] = (deep | {"stack_mb": 2}, {"verdict": "runtime_error", "stdout": ""})
    if "heap" in settings["checks"]:
        checks["heap"] = (
            {"tests": [{"memory_mb": limit, "args": [str(kept)]}
                       for limit, kept in ((small, 8), (small, small), (1024, 640))]},
            {"verdict": "oom", "tests": [{"verdict": name} for name in ("ok", "oom", "ok")]})
    return checks


def main_program(entry, settings):
    """That of another language gets this one's name for its main file."""
    files, filename = dict(settings["program"]), entry["filename"]
    if settings["built_by"]:
        return {"built_by": settings["built_by"] | {"files": files}, "entry": filename}
    if settings["inherits"] and filename not in files:
        parent = shipped_languages()[settings["inherits"]]["filename"]
        files = {filename if name == parent else name: text for name, text in files.items()}
    return {"files": files}


def moved(request, entry, settings):
    """The same program in the folder "my app", with its main file named start."""
    main = request.get("entry", entry["filename"])
    start = settings["moved_entry"] or f"my app/start{Path(main).suffix}"
    helpers = Path("" if settings["helpers_in_work_folder"] else Path(start).parent)
    files = {start if name == main else str(helpers / name): text
             for name, text in request.get("files", {}).items()}
    return request | {"entry": start, "line_buffered": False} | ({"files": files} if files else {})


def laid_over(defaults, *layers):
    """A null takes a field away."""
    merged = functools.reduce(dict.__or__, layers, defaults)
    return {name: value for name, value in merged.items() if value is not None}


def with_defaults(expect):
    """A program that succeeds leaves nothing on stderr, unless the expectation says what."""
    expect = {"verdict": "ok"} | expect
    if expect["verdict"] == "ok" and not any(name.startswith("stderr") for name in expect):
        expect["stderr"] = ""
    return expect


@functools.cache
def checks_of(language):
    entry, settings = shipped_languages(language)[language], settings_of(language)
    standard = standard_checks(language, entry, settings)
    unknown = settings["checks"].keys() - standard.keys() - MOVED.keys()
    assert not unknown, f"{folder_of(language)}: there is no check {unknown}"
    checks = []
    for name, (request, expect) in standard.items():
        own = settings["checks"].get(name) or settings["checks"].get(MOVED.get(name), {})
        if "meaningless" in own:
            continue
        if own.get("request", {}).keys() & {"code", "files"}:
            request = laid_over(request, {"code": None, "files": None})
        request = laid_over(request, own.get("request", {}))
        if not request.keys() & {"code", "files"}:
            assert settings["program"] and name not in ("arguments", "heap"), (
                f"{folder_of(language)}: {name} has no program, and is not declared meaningless")
            request = main_program(entry, settings) | request
        if name in MOVED:
            request = moved(request, entry, settings)
        marks = ["backend"] if name in ("hello", "large_stack", "small_stack") else []
        if not settings["quick"] and name in (*MOVED, "arguments", "heap"):
            marks.append("full")
        run = None
        if name not in ("hello", "syntax", "arguments", "heap"):
            run = {field: request.pop(field) for field in sorted(RUN_FIELDS & request.keys())}
        checks.append(Check(language, name, request, run,
                            with_defaults(laid_over(expect, own.get("expect", {}))),
                            marks + own.get("marks", [])))
    return checks + [Check(language, name, case["request"], None,
                           with_defaults(case.get("expect", {})), case.get("marks", []))
                     for name, case in settings["cases"].items() if "meaningless" not in case]


TEXT_TESTS = {"contains": lambda part, text: part in text,
              "lacks": lambda part, text: part not in text,
              "matches": re.search}


def differences(expected, found, place="result"):
    """A sentence for each way in which a result is not as expected. It may have more fields."""
    if isinstance(expected, dict) and isinstance(found, dict):
        for name, value in expected.items():
            field, _, test = name.rpartition("_")
            if test not in TEXT_TESTS:
                yield from differences(value, found.get(name), f"{place}.{name}")
                continue
            text = found.get(field)
            for part in value if isinstance(value, list) else [value]:
                if not isinstance(text, str) or not TEXT_TESTS[test](part, text):
                    yield f"it is not so that {place}.{field} {test} {part!r}"
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for index, pair in enumerate(zip(expected, found)):
            yield from differences(*pair, f"{place}[{index}]")
    elif expected != found:
        yield f"{place} is {found!r:.300}, not {expected!r:.300}"
