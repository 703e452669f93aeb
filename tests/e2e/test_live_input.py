"""`stdin_open`, `terminal` and POST /jobs/{id}/stdin."""

import hashlib
import random
import time

import pytest

from harness.api import refusal, tenant
from harness.blobs import upload
from harness.engine import Engine
from harness.live import Session
from harness.needs import require_stack
from harness.patient import patient_languages
from harness.wait import wait_for

KIB = 1024


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(languages=patient_languages("python", "bash", "c"), API_KEYS="operator") as running:
        yield running


@pytest.mark.backend
def test_a_prompt_is_answered_through_a_pipe(engine):
    session = Session(engine, stdin_open=True, stdin="first\n", code="""import sys
print(input(), sys.stdin.isatty())
print("Hi", input("Name? "))
print(sys.stdin.read(), file=sys.stderr)""")
    session.expect("first False\nName? ")
    session.send("Żaneta\n")
    session.expect("Hi Żaneta\n")
    session.send("rest", close=True)
    assert [session.end()[field] for field in ("verdict", "stderr")] == ["ok", "rest\n"]
    refusal(session.post("late"), 409, "already_ended")


def test_input_before_the_start_and_retries_arrive_once_and_in_order(engine):
    session = Session(engine, language="c", stdin_open=True, code="""#include <stdio.h>
#include <unistd.h>
int main(void) { for (int c; (c = getchar()) != EOF;) putchar(c); puts("."); sleep(60); }""")
    session.send("abc", offset=0)
    session.send("abc", offset=0)
    session.send("bcde", offset=1)
    assert "at 5" in refusal(session.post("g", offset=6), 409, "input_gap")
    session.send("f")
    for _ in range(2):
        session.send("g", offset=6, close=True)
    for query in {}, {"offset": 7}:
        refusal(session.post("h", **query), 409, "input_closed")
    session.expect("abcdefg.\n")
    assert engine.delete(f"/jobs/{session.id}").ok and session.end()["verdict"] == "cancelled"


@pytest.mark.backend
@pytest.mark.serial
@pytest.mark.slow
def test_unread_input_is_capped_and_none_is_lost(engine):
    stored_before = engine.metrics()["cee_stored_bytes"]
    session = Session(engine, stdin_open=True, code="""import hashlib, sys, time
print("asleep")
time.sleep(3)
print(hashlib.sha256(sys.stdin.buffer.read()).hexdigest())""")
    data, sent, refusals = random.Random(1).randbytes(4096 * KIB), 0, 0
    session.expect("asleep")
    refusal(session.post(bytes(512 * KIB + 1)), 413, "too_large")
    while sent < len(data):
        answer = session.post(data[sent:sent + 256 * KIB], offset=sent)
        if answer.status_code == 204:
            sent += 256 * KIB
        else:
            assert "1048576" in refusal(answer, 429, "input_full") and answer.headers["Retry-After"]
            refusals += 1
            time.sleep(0.05)
    session.send(close=True)
    assert refusals and session.end()["stdout"].split()[1] == hashlib.sha256(data).hexdigest()
    assert engine.redis("EXISTS", f"cee:input:{session.id}") == 0
    assert engine.metrics()["cee_stored_bytes"] - stored_before < 32 * KIB


def test_only_the_jobs_tenant_can_send_and_what_it_leaves_is_freed(engine):
    owner, other = tenant(engine, "owner"), tenant(engine, "other")
    session = Session(owner, stdin_open=True, code="import time; print('up'); time.sleep(60)")
    session.expect("up")
    session.send(bytes(400 * KIB))
    for client, status, code in (other, 404, "not_found"), (engine, 403, "forbidden"):
        refusal(client.post(f"/jobs/{session.id}/stdin", data=b"x"), status, code)
    assert engine.metrics()["cee_interactive_jobs"] == 1
    owner.delete(f"/jobs/{session.id}")
    assert session.end()["verdict"] == "cancelled"
    assert float(engine.redis("ZSCORE", "cee:holders", "owner")) < 32 * KIB
    assert engine.metrics()["cee_interactive_jobs"] == 0


@pytest.mark.parametrize("fields, cause", [
    ({"stdin_open": True, "tests": [{}]}, "stdin_open cannot be combined with tests"),
    ({"terminal": {}, "expected_stdout": "1"}, "terminal cannot be combined with tests"),
    ({"terminal": "24x80"}, "terminal must be an object with rows and columns"),
    ({"terminal": {"columns": 1001}}, "terminal.columns must be at most 1000"),
    ({"terminal": {}, "stdin": "blob"}, "stdin cannot be a blob")])
def test_a_request_that_cannot_take_input_says_why(engine, fields, cause):
    fields = fields | ({"stdin": upload(engine, b"x")} if "stdin" in fields else {})
    answer = engine.post("/submit", json={"language": "bash", "code": ":"} | fields)
    assert cause in refusal(answer, 400, "bad_request")


def test_a_job_without_stdin_open_takes_none(engine):
    session = Session(engine, language="bash", code="sleep 60")
    assert "without stdin_open" in refusal(session.post("x"), 409, "input_closed")
    refusal(session.post("x", offset=-1), 400, "bad_request")
    engine.delete(f"/jobs/{session.id}")


def test_the_cpu_limit_is_the_languages_time_and_the_wall_limit_a_persons(start_engine):
    bash = patient_languages("bash")["bash"] | {"timeout_ms": 300, "max_timeout_ms": 300}
    engine = start_engine(languages={"bash": bash}, INTERACTIVE_TIMEOUT_MS=2500)
    spinning, waiting = (Session(engine, language="bash", stdin_open=True, code=code)
                         for code in ("while :; do :; done", "read -r _"))
    assert waiting.end()["limit"] == "wall" and waiting.result["time_used"] >= 2.5e9
    assert spinning.end()["limit"] in ("cpu", "wall") and spinning.result["cpu_time_used"] < 0.5e9


@pytest.mark.backend
def test_a_terminal_has_its_size_echoes_and_interrupts(engine):
    session = Session(engine, terminal={"rows": 30, "columns": 100}, code="""import os, time
print(*os.get_terminal_size(), os.environ["TERM"], os.environ.get("NO_COLOR"))
try:
    print("Hi", input("Name? ")), time.sleep(60)
except KeyboardInterrupt:
    print("Caught")""")
    session.expect("100 30 xterm-256color None\r\nName? ")
    session.send("Al\r")
    session.expect("Al\r\nHi Al\r\n")
    session.send("\x03")
    assert session.end()["stdout"].endswith("Caught\r\n")


def test_a_password_is_hidden_and_closing_ends_the_input(engine):
    session = Session(engine, terminal={}, code="""import getpass, sys
print(len(getpass.getpass()), file=sys.stderr)
print(repr(sys.stdin.read()))""")
    session.expect("Password: ")
    session.send("secret\r")
    session.expect("6\r\n")
    session.send("end", close=True)
    assert session.end()["verdict"] == "ok" and session.text.endswith("'end'\r\n")
    assert "secret" not in session.text and session.result["stdout"] == session.text


def test_lines_can_be_edited_and_ctrl_d_is_an_end_of_file(engine):
    session = Session(engine, terminal=True, code='print(ascii(input("? ")))\ninput()')
    session.expect("? ")
    session.send("gone\x15one two\x17ż\x7fb\r")
    session.expect("'one b'\r\n")
    session.send("\x04")
    assert session.end()["exit_code"] == 1 and "EOFError" in session.text


@pytest.mark.backend
def test_curses_draws_in_colour_and_reads_an_arrow_key(engine):
    session = Session(engine, terminal={}, code="""import curses
def main(screen):
    curses.init_pair(1, curses.COLOR_RED, curses.COLOR_BLACK)
    screen.addstr(5, 10, "Press", curses.color_pair(1))
    return screen.getkey()
print(curses.wrapper(main))""")
    session.expect("\x1b[31m")
    session.expect("Press")
    session.send("\x1bOA")
    assert session.end()["stdout"].endswith("KEY_UP\r\n")


@pytest.mark.serial
def test_the_status_says_when_the_program_waits_for_a_person(engine):
    session = Session(engine, terminal={}, code="import time\ninput()\ntime.sleep(1.5)\ninput()")
    for keys, status in ("", "waiting"), ("\r", "running"), ("", "waiting"):
        session.send(keys)
        session.expect_status(status)
    session.send("\x03")
    assert session.end()["signal"] == "SIGINT"


@pytest.mark.containment
def test_a_terminal_is_private_and_its_input_cannot_be_faked(engine):
    neighbour = Session(engine, terminal={}, code="print('Got', input('? '))")
    neighbour.expect("? ")
    hostile = Session(engine, terminal={}, code="""import fcntl, os, struct, termios
print(os.ttyname(0), sorted(os.listdir("/dev/pts")))
for request, argument in (termios.TIOCSTI, b"x"), (termios.TIOCSETD, struct.pack("i", 0)):
    try:
        fcntl.ioctl(0, request, argument)
    except OSError as error:
        print(error.strerror)
try:
    os.listdir("/proc/1/fd") and os.open("/proc/1/fd/1", os.O_WRONLY)
except OSError:
    print("Refused")""")
    assert hostile.end()["stdout"].splitlines() == [
        "/dev/pts/0 ['0', 'ptmx']", *["Operation not permitted"] * 2, "Refused"]
    neighbour.send("own\r")
    assert neighbour.end()["stdout"] == "? own\r\nGot own\r\n"


@pytest.mark.slow
def test_a_flood_on_a_terminal_is_cut_and_a_full_heap_is_an_oom(engine):
    flood = Session(engine, terminal={}, code="for _ in range(30_000): print('x' * 98)").end()
    assert (flood["verdict"], flood["output_truncated"]) == ("ok", True)
    assert len(flood["stdout"]) == 1024 * KIB
    assert Session(engine, terminal={}, code="b'x' * (900 << 20)").end()["verdict"] == "oom"


def test_with_the_setting_at_0_it_is_refused(start_engine):
    engine = start_engine(languages=patient_languages("bash"), MAX_INTERACTIVE_JOBS=0)
    answer = engine.post("/submit", json={"language": "bash", "code": ":", "terminal": True})
    assert "MAX_INTERACTIVE_JOBS is 0" in refusal(answer, 400, "bad_request")
    wait_for(lambda: engine.processes("cee-slot"), "the slots")
    assert not engine.processes("cee-interactive")
