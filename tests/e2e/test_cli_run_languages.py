"""Which language `cee run` takes a file for."""

import os
import pty
import subprocess

import pytest

from harness.cli_run import run
from harness.engine import CEE, Engine, environment
from harness.images import shell_language
from harness.needs import require_stack
from harness.patient import patient_languages

# Id: its family, its extensions, and whether it is built. Each prints its id.
LANGUAGES = {
    "one-old": ("One", [".one"], False), "one3.14": ("One", [".one"], True),
    "one-other": ("One", [".one"], True),
    "perl": ("Perl", [".pl"], True), "prolog": ("Prolog", [".pl", ".pro"], True),
    "octave": ("Octave", [".m"], True), "objc": ("Objective-C", [".m"], True),
    "coq": ("Coq", [".v", ".none"], False), "verilog": ("Verilog", [".v"], True),
    "vlang": ("V", [".none"], False), "text": ("Text", [".txt"], True),
    "executable": ("Executable", [".out"], True),
    "two": ("Two", [".two"], False), "two-other": ("Two", [".two"], False),
}


@pytest.fixture(scope="module")
def engine():
    require_stack()
    built = patient_languages("bash")["bash"]["image"]
    languages = {name: shell_language(built if is_built else "cee-absent:latest", family=family,
                                      extensions=extensions, filename=f"main{extensions[0]}",
                                      run_command=f": {{entry}} && echo {name}")
                 for name, (family, extensions, is_built) in LANGUAGES.items()}
    with Engine(languages=languages, WARM_POOL_ENABLED=False) as running:
        yield running


@pytest.fixture(autouse=True)
def files(folder):
    folder(dict.fromkeys(["a.one", "a.two", "a.pl", "a.m", "a.v", "a.none", "a.txt", "m/a.m",
                          "p/1.txt", "p/2.txt", "p/main.txt", "p/main.out", "p/a.one"], "x"))


def test_languages_shows_the_family(engine):
    assert [entry["family"] for entry in engine.get_json("/languages")] == [
        family for family, _, _ in LANGUAGES.values()]


@pytest.mark.parametrize("args, language, note", [
    (["a.one"], "one3.14", ""), (["a.pl"], "perl", ""), (["a.txt"], "text", ""),
    (["a.txt", "a.one"], "one3.14", ""), (["p"], "one3.14", ""),
    (["a.v"], "verilog", "cee: a.v runs as verilog; --language chooses another\n")])
def test_the_language_that_runs(engine, args, language, note):
    assert run(engine, *args) == (0, f"{language}\n".encode(), note.encode())


@pytest.mark.parametrize("path, message", [
    ("a.m", "--language octave or --language objc"), ("m", "--language octave or --language objc"),
    ("a.none", "--language coq or --language vlang"), ("a.two", "`cee images build two`")])
def test_a_script_is_told_what_to_do(engine, path, message):
    code, _, stderr = run(engine, path)
    assert code == 125 and message in stderr.decode()


@pytest.mark.parametrize("args, typed, code, shown", [
    (["a.m"], "3\n OBJC \n", 0, "Which one? [1] objc\r\n"),
    (["a.pl"], "2\n", 0, "Which one? [1] prolog\r\n"),
    (["a.pl"], "\n", 0, "Which one? [1] perl\r\n"),
    (["a.pl"], "\x04", 125, "give --language perl or --language prolog"),
    (["a.m", "--no-stdin"], "1\n", 125, "give --language octave")])
def test_a_terminal_is_asked(engine, args, typed, code, shown):
    terminal, device = pty.openpty()
    with open(terminal, "r+b", buffering=0) as screen:
        subprocess.run(["stty", "-echo"], stdin=device, check=True)
        screen.write(typed.encode())
        done = subprocess.run([CEE, "run", *args], env=environment(CEE_URL=engine.url),
                              stdin=device, stdout=device, stderr=device, timeout=120)
        os.write(device, b"END")
        output = b""
        while not output.endswith(b"END"):
            output += screen.read(4096)
        os.close(device)
    assert done.returncode == code and shown in output.decode(), output
