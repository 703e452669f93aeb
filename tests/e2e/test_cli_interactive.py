"""`cee run -i`, in a terminal and from a pipe."""

import os
import signal
import subprocess

import pytest

from harness.engine import CEE, Engine, cee, environment
from harness.live import GUESSING_GAMES, MOVES, user_terminal
from harness.needs import require_language, require_stack
from harness.patient import patient_languages
from harness.runtimes import NO_GVISOR


@pytest.fixture(scope="module")
def engine():
    require_stack()
    # gVisor's terminal has no line editing.
    with Engine(languages=patient_languages(*GUESSING_GAMES), **NO_GVISOR) as running:
        yield running


@pytest.fixture
def run(engine, tmp_path):
    def start(source, *options, name="a.py"):
        (tmp_path / name).write_text(source)
        return user_terminal("run", *options, tmp_path / name, CEE_URL=engine.url)
    return start


@pytest.mark.parametrize("language", [
    pytest.param(name, marks=[pytest.mark.languages] if name == "java" else [])
    for name in GUESSING_GAMES])
def test_a_guessing_game(run, language):
    require_language(language)
    name, source = GUESSING_GAMES[language]
    with run(source, "-i", name=name) as terminal:
        for guess, answer in MOVES:
            terminal.expect("Guess? ")
            terminal.type(f"7\x7f{guess}\r")
            terminal.expect(answer)
        assert terminal.end() == 0 and terminal.modes() == terminal.first_modes
        assert terminal.text.count("90") == 1


@pytest.mark.slow
def test_a_restart_of_the_api_loses_no_key_and_repeats_none(run, engine):
    with run("print('Got', input('? '))", "-i") as terminal:
        terminal.expect("? ")
        terminal.type("before")
        terminal.expect("before")
        os.kill(engine.pid("api"), signal.SIGKILL)
        terminal.type(" during\r")
        assert terminal.end() == 0 and terminal.text == "? before during\r\nGot before during\r\n"


def test_only_colours_and_movement_reach_the_terminal(run):
    with run(r"""import os
print(*os.get_terminal_size())
print("\033]0;title\a\033]52;c;aGk=\a\033[6n\033[?1000h\033[31mred\033[2A", end="")""",
             "-i") as terminal:
        assert terminal.end() == 0
        assert terminal.text.startswith("100 30\r\n\033[31mred\033[2A\033[0m")


@pytest.mark.parametrize("ending, code, verdict", [
    ("\x03", 130, "runtime_error"), ("\x1d", 130, "cancelled"),
    (signal.SIGTERM, 143, "cancelled"), (signal.SIGQUIT, -signal.SIGQUIT, None)])
def test_the_terminal_is_restored_however_it_ends(run, engine, ending, code, verdict):
    with run("input('\\033[?1049h\\033[?25l? ')", "-i") as terminal:
        terminal.expect("l? ")
        assert terminal.modes() != terminal.first_modes
        terminal.type(ending) if isinstance(ending, str) else terminal.process.send_signal(ending)
        assert terminal.end() == code and terminal.modes() == terminal.first_modes
        terminal.expect("\033[?1049l")
        terminal.expect("\033[?25h")
    job = engine.get_json("/dashboard/jobs")[0]
    assert (job.get("result") or {}).get("verdict") == verdict
    engine.delete(f"/jobs/{job['id']}")


def test_a_pipe_is_streamed_as_it_comes(engine, tmp_path):
    (tmp_path / "a.sh").write_text('read -r word; echo "\033]0;$word"; wc -c')
    with subprocess.Popen([CEE, "run", "-i", tmp_path / "a.sh"], stdin=subprocess.PIPE, bufsize=0,
                          stdout=subprocess.PIPE, env=environment(CEE_URL=engine.url)) as client:
        client.stdin.write(b"one\n")
        assert client.stdout.readline() == b"\033]0;one\n"
        assert client.communicate(b"\x1d" * 3_000_000)[0] == b"3000000\n"
    assert client.returncode == 0


def test_without_the_option_a_failure_on_a_terminal_suggests_it(run, engine, tmp_path):
    for source, suggests in ("input()", True), ("pass", False):
        with run(source) as terminal:
            terminal.end()
            assert ("run it with -i" in terminal.text) == suggests
    (tmp_path / "a.py").write_text("input()")
    assert " -i" not in cee("run", tmp_path / "a.py", check=False, CEE_URL=engine.url).stderr
    assert cee("run", "-i", "--json", "a.py", check=False).returncode == 2
