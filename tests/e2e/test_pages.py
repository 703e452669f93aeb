"""What holds for both pages: size, policy, themes, phone width, a path prefix."""

import re
import shutil
import subprocess

import pytest

from harness.browser import HOSTILE, PHONE, Keys, chromium_fixture, page_fixture  # noqa: F401
from harness.client import Client
from harness.engine import free_port, shipped_languages
from harness.language_checks import starter
from harness.language_choice import CORE_LANGUAGES
from harness.pages import add_file, add_test, playground, run
from harness.wait import wait_for

pytestmark = pytest.mark.slow

PAGES = {"playground": ".editor", "dashboard": ".tile"}
MAX_FIRST_LOAD_BYTES = 245_000

PROXY = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
    scgi_temp_path t;
    server {{
        listen 127.0.0.1:{port};
        location / {{ return 404; }}
        location /tools/cee/ {{
            proxy_pass {url}/;
            proxy_set_header Host $http_host;
            proxy_buffering off;
        }}
    }}
}}
"""


def is_highlighted(page):
    return page.editor().find_elements("css selector", ".cm-line span")


@pytest.mark.parametrize("name", PAGES)
def test_the_first_load_is_small_and_from_this_server_alone(page, engine, name):
    page.driver.execute_cdp_cmd("Network.clearBrowserCache", {})
    page.open(f"{engine.url}/{name}/").find(PAGES[name])
    if name == "playground":
        wait_for(lambda: is_highlighted(page), "the language mode")
    fetched = page.fetched()
    assert all(url.startswith(f"{engine.url}/") for url, _ in fetched)
    total = sum(size for _, size in fetched)
    print(f"{name}: {total} bytes")
    assert 20_000 < total <= MAX_FIRST_LOAD_BYTES

    policy = engine.get(f"/{name}/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


@pytest.mark.parametrize("core", [True, pytest.param(False, marks=pytest.mark.full)])
def test_every_language_has_a_starter_and_a_mode_that_loads_on_demand(page, engine, core):
    page.open(f"{engine.url}/playground/").find(".editor")
    at_first = len(page.fetched())
    for language in shipped_languages():
        if (language in CORE_LANGUAGES) != core:
            continue
        page.choose_language(language)
        if isinstance(starter(language), str):
            assert page.source() == starter(language)
        if language not in ("text", "executable"):
            wait_for(lambda: is_highlighted(page), f"the mode of {language}")
    assert len(page.fetched()) >= at_first + 15


def test_the_menu_of_languages_is_searched_and_worked_by_keyboard(page, start_engine):
    bash = shipped_languages("bash")["bash"] | {"aliases": []}
    engine = start_engine(WARM_POOL_ENABLED=False, languages=shipped_languages("python") | {
        "python3.14": bash | {"name": "New " + HOSTILE, "family": "Python"}, "bash": bash,
        "prolog": bash | {"name": "Prolog", "filename": "a.pl", "image": "cee-absent:latest"}})

    def active():
        return page.script("return document.activeElement.getAttribute('aria-activedescendant')")

    page.open(f"{engine.url}/playground/").find(".editor")
    opener = page.find(".language-menu button")
    opener.send_keys(Keys.ENTER)
    assert page.texts("[role=option] span") == ["Bash", "Python", "New " + HOSTILE, "Prolog"]
    assert page.texts("[role=group][aria-label=Python] span") == ["Python", "New " + HOSTILE]
    assert active() == "language-option-python"
    assert page.accessibility_faults() == []
    page.press(Keys.UP, Keys.UP, Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert opener.text.startswith("New <img") and opener == page.driver.switch_to.active_element

    page.resize(*PHONE)
    page.prefer("dark")
    page.press(Keys.SPACE, "pro")
    assert page.texts("[role=option]") == ["Prolog unavailable"]
    assert page.script("return document.documentElement.scrollWidth") <= PHONE[0]
    page.press("x", Keys.ENTER)
    page.sees("No language matches", "[role=status]")
    assert page.accessibility_faults() == []
    page.press(Keys.BACKSPACE, Keys.ENTER)
    page.sees("cee images build prolog", ".notice")
    # Perl's mode would not take this for a comment.
    page.paste("% a remark")
    wait_for(lambda: [span.text for span in is_highlighted(page)] == ["% a remark"], "its mode")

    for leave in (lambda: page.press("ba", Keys.ESCAPE), lambda: page.press(Keys.TAB),
                  opener.click, lambda: page.click("Switch theme")):
        opener.click()
        assert page.find("[role=listbox]").is_displayed()
        leave()
        assert not page.find("[role=listbox]").is_displayed() and opener.text.startswith("Prolog")


@pytest.mark.parametrize("name", PAGES)
def test_both_themes_are_accessible_and_fit_a_phone(page, engine, name):
    def background():
        return page.script("return getComputedStyle(document.body).backgroundColor")

    page.prefer("dark")
    page.open(f"{engine.url}/{name}/").find(PAGES[name])
    if name == "playground":
        page.paste("print('a' * 300)  # one\nraise ValueError(1)")
        page.click("Run")
        page.sees("exited with code 1")
    dark = background()
    assert page.accessibility_faults() == []

    page.click("Switch theme")
    page.resize(*PHONE)
    light = background()
    assert max(map(int, re.findall(r"\d+", dark))) < 50 < 200 < int(re.findall(r"\d+", light)[0])
    assert page.accessibility_faults() == []
    assert page.script("return document.documentElement.scrollWidth") <= PHONE[0]
    page.driver.refresh()
    page.find(PAGES[name])
    assert background() == light


def test_the_checks_of_policy_and_accessibility_can_fail(page, engine):
    page.open(f"{engine.url}/dashboard/").find(".tile")
    page.script("""document.querySelector("main").insertAdjacentHTML(
        "beforeend", '<input><p style="color: red">text</p>')""")
    assert [fault[0] for fault in page.accessibility_faults()] == ["label"]
    assert any("Content Security Policy" in error for error in page.console_errors())


def test_both_pages_work_under_a_path_prefix(page, engine, tmp_path):
    port = free_port()
    (tmp_path / "nginx.conf").write_text(PROXY.format(port=port, url=engine.url))
    mounted = Client(f"http://127.0.0.1:{port}/tools/cee")
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            wait_for(lambda: mounted.answers("/health"), "the proxy")
            page.open(f"{mounted.url}/playground/").click("Run")
            page.sees("Hello, world!", ".result")
            page.click("View on the dashboard")
            page.click("Open in playground")
            page.find(".run")
            assert all(url.startswith(mounted.url) for url, _ in page.fetched())
            page.forget()
        finally:
            proxy.terminate()


@pytest.mark.parametrize("width", [320, 390])
def test_every_screen_fits_a_phone_and_a_finger(page, engine, width):
    engine.request("PUT", "/problems/with-a-name-that-is-rather-long", json={"tests": [{}]})
    page.resize(width, 700)
    playground(page, engine)
    add_file(page, "a-second-file.py", "")
    page.click("Tests")
    add_test(page, "1", "x" * 200)
    run(page, "0 of 1 test passed")
    for tab in "Tests (1)", "Input", "Problem", "Options":
        page.click(tab)
        assert page.layout_faults() == [], tab
    page.click("View on the dashboard")
    page.find(".diff")
    assert page.layout_faults() == []
    for tab in "Overview", "Jobs", "Problems", "Usage":
        page.click(tab)
        page.sees(tab, "h1")
        page.find("tbody")
        assert page.layout_faults() == [] and page.accessibility_faults() == [], tab
