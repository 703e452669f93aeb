"""The pipes, or the relay, between a program's sandbox and its interactor's."""

import pytest

pytestmark = pytest.mark.backend

# A test's argument is the program's command, and its input the interactor's.
JOB = {"language": "bash", "code": 'eval "$1"', "timeout_ms": 60_000,
       "checker": {"language": "bash", "code": 'eval "$(< "$1")"', "interactive": True,
                   "timeout_ms": 60_000}}
# More than a pipe holds, or the relay's window.
FLOOD = "head -c 1500000 /dev/zero"


def verdicts(engine, *pairs):
    result = engine.run(**JOB, tests=[{"args": [program], "stdin": interactor}
                                      for program, interactor in pairs])
    return [test["verdict"] for test in result["tests"]]


def test_much_passes_each_way_and_a_closed_stdout_is_eof(engine):
    program = f'[ "$(wc -c < /dev/stdin)" = 1500000 ] && {FLOOD} > /dev/stdout'
    interactor = f'{FLOOD}; exec >&-; [ "$(wc -c)" = 1500000 ] && exit 42; exit 43'
    assert verdicts(engine, (program, interactor)) == ["ok"]


def test_an_interactor_may_write_to_a_program_that_has_gone_and_the_next_gets_none_of_it(engine):
    assert verdicts(engine, ("exec <&-; echo unread", f"read -r -n 1; {FLOOD} && exit 42"),
                    ('echo "got $(cat)"', 'echo new; exec >&-; [ "$(cat)" = "got new" ] && exit 42')
                    ) == ["ok", "ok"]


def test_the_side_whose_end_caused_the_others_is_always_first(engine):
    crash, reject = ("exit 3", "read -r; exit 43"), ("read -r; exit 3", "exit 43")
    assert verdicts(engine, *[crash, reject] * 5) == ["runtime_error", "wrong_answer"] * 5


def test_neither_side_gets_more_than_its_three_streams(engine):
    only_pipes = ("for fd in {0..2}; do [ -p /proc/self/fd/$fd ] || exit 9; done; "
                  "for fd in {3..63}; do [ ! -e /proc/self/fd/$fd ] || exit 9; done")
    judge = f"{only_pipes}; cat; exit 42"
    assert verdicts(engine, (only_pipes, judge), (f"exec 7<&0; {only_pipes}", judge)) == [
        "ok", "runtime_error"]
