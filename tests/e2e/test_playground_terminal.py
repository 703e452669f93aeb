"""The playground's terminal, and what its plain output draws, in Chromium."""

import os
import signal

import pytest

from harness.browser import HOSTILE, PHONE, Keys, chromium_fixture, page_fixture  # noqa: F401
from harness.engine import Engine
from harness.live import GUESSING_GAMES, MOVES
from harness.needs import require_language, require_stack
from harness.patient import patient_languages
from harness.runtimes import NO_GVISOR
from harness.wait import wait_for

pytestmark = pytest.mark.slow

GREETER = "print('Hi', input('Name? '))"
SCREEN = ".xterm-rows"


@pytest.fixture(scope="module")
def engine():
    require_stack()
    # gVisor's terminal has no line editing.
    with Engine(languages=patient_languages(*GUESSING_GAMES), **NO_GVISOR) as running:
        yield running


def run(page, engine, code, language="python", stdin=""):
    page.open(f"{engine.url}/playground/").choose_language(language)
    page.paste(code)
    if stdin:
        page.fill("Standard input", stdin)
    page.click("Run")


def output(page):
    page.sees("finished normally", ".summary")
    return page.text(".output")


def colour(page, text):
    return page.script("""
        const found = [...document.querySelectorAll(".output span, .xterm-rows span")]
            .find((span) => span.textContent.trim() === arguments[0]);
        return getComputedStyle(found).color;""", text)


@pytest.mark.parametrize("language", [
    pytest.param(name, marks=[pytest.mark.languages] if name == "java" else [])
    for name in GUESSING_GAMES])
def test_a_guessing_game(page, engine, language):
    require_language(language)
    run(page, engine, GUESSING_GAMES[language][1], language)
    for turn, (guess, _) in enumerate(MOVES, 1):
        wait_for(lambda: page.text(SCREEN).count("Guess?") == turn, "the prompt")
        page.sees("Waiting for input", ".summary")
        page.press("7", Keys.BACKSPACE, guess, Keys.ENTER)
    assert output(page) == "".join(f"Guess? {guess}\n{answer}\n" for guess, answer in MOVES)


def test_it_is_loaded_on_demand_and_lets_the_keyboard_go(page, engine):
    page.open(f"{engine.url}/playground/").paste(GREETER)
    before = page.fetched()
    page.editor().send_keys(Keys.CONTROL, Keys.ENTER)
    page.sees("Waiting for input", ".summary")
    assert any(url.endswith(".js") for url, _ in page.fetched()[len(before):])
    page.sees("Name?", "[role=log]")
    for theme in "dark", "light":
        page.prefer(theme)
        wait_for(lambda: page.script("return document.documentElement.dataset.theme") == theme,
                 "the theme")
        assert page.accessibility_faults() == []
    page.control("Terminal").send_keys(Keys.SHIFT, Keys.TAB)
    assert page.driver.switch_to.active_element.text == "View on the dashboard"
    page.find(".screen").click()
    page.press("Al", Keys.ENTER)
    assert output(page) == "Name? Al\nHi Al\n"
    page.press("late", Keys.ENTER)
    assert page.source() == GREETER and page.all(".run.primary")

    page.paste("print(1)")
    page.editor().send_keys(Keys.CONTROL, Keys.ENTER)
    wait_for(lambda: page.text(".output") == "1\n", "the second run")
    page.press(" + 1")
    assert page.source() == "print(1) + 1"


def test_a_restart_of_the_api_loses_no_key_and_repeats_none(page, engine):
    page.tolerated += ["net::ERR_", "status of 50"]
    run(page, engine, GREETER)
    page.sees("Name?", SCREEN)
    # The next call is taken by the server, but its answer is lost.
    page.script("""
        const real = fetch;
        window.fetch = (...args) => real(...args).then(() => {
            window.fetch = real;
            throw new TypeError("lost");
        });""")
    page.press("before")
    page.sees("before", SCREEN)
    os.kill(engine.pid("api"), signal.SIGKILL)
    page.press(" during", Keys.ENTER)
    assert output(page) == "Name? before during\nHi before during\n"


def test_a_phone_types_with_no_key_events_and_has_control_keys(page, engine):
    page.resize(*PHONE)
    page.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
    try:
        run(page, engine, "import os, sys\nprint(os.get_terminal_size().columns < 50)\n"
            "print(repr(sys.stdin.read()))")
        page.sees("Waiting for input", ".summary")
        assert page.script("return document.documentElement.scrollWidth") <= PHONE[0]
        page.driver.execute_cdp_cmd("Input.imeSetComposition", {
            "text": "Zo", "selectionStart": 2, "selectionEnd": 2})
        page.driver.execute_cdp_cmd("Input.insertText", {"text": "Zoë"})
        page.sees("Zoë", SCREEN)
        page.driver.execute_cdp_cmd("Input.insertText", {"text": "!"})
        page.press(Keys.ENTER)
        page.click("Ctrl+D")
        assert output(page) == "True\nZoë!\n'Zoë!\\n'\n"
    finally:
        page.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})


def test_ctrl_c_interrupts_and_the_traceback_leads_to_its_line(page, engine):
    run(page, engine, "x = 1\ninput()")
    page.sees("Waiting for input", ".summary")
    page.control("Terminal").send_keys(Keys.CONTROL, "c")
    page.click("solution.py, line 2")
    assert "KeyboardInterrupt" in page.text(".output") and "\\x1b" not in page.text(".output")
    page.press("y = ")
    assert page.source() == "x = 1\ny = input()"


def test_a_drawn_screen_stays_and_sets_no_title_clipboard_or_link(page, engine):
    # The terminal answers the program's query, perhaps after its end.
    page.tolerated += ["status of 409"]
    page.open(f"{engine.url}/playground/").paste(
        r"print('\033[2J\033[3;5H\033[38;2;0;0;200mblue\033[0m \033]0;title\a\033]52;c;aGk=\a'"
        r"'\033]8;;http://127.0.0.1/\033\\link\033]8;;\033\\ \033[?2026$p', end='')"
        f"\nprint('\\n' + {HOSTILE!r})")
    page.script("navigator.clipboard.writeText = navigator.clipboard.write = "
                "document.execCommand = () => (document.title = 'copied')")
    page.click("Run")
    page.sees("finished normally", ".summary")
    page.sees("<img", SCREEN)
    assert page.texts(f"{SCREEN} > div")[2].replace("\xa0", " ").startswith("    blue link")
    assert colour(page, "blue") == "rgb(0, 0, 200)"
    assert page.driver.title == "Playground · cee"
    assert not page.all(".result a, [class*=xterm-underline], [onerror], [onload]")


def test_a_flood_in_the_terminal_ends_whole(page, engine):
    run(page, engine, "for n in range(50_000): print(n)")
    assert output(page).split() == [str(n) for n in range(50_000)]


def test_plain_output_draws_colours_and_progress(page, engine):
    run(page, engine, r"""import sys, time
print('plain \033[31mred\033[0m \033]0;title\a')
print('answer', end='', flush=True)
time.sleep(0.2)
for n in range(3001):
    print(f'\r{n} of 3000', end='', file=sys.stderr, flush=True)""", stdin="given")
    assert output(page) == "plain red \\x1b]0;title\\x07\nanswer3000 of 3000"
    assert colour(page, "red") != colour(page, "plain")
    assert not page.all(".xterm")


def test_without_live_input_a_program_still_runs(page, start_engine):
    page.tolerated += ["status of 400"]
    run(page, start_engine(MAX_INTERACTIVE_JOBS=0), "import sys; print(repr(sys.stdin.read()))")
    assert output(page) == "''\n"
