"""What holds for both pages: size, policy, themes, phone width, a path prefix."""

import re
import shutil
import subprocess

import pytest

from harness.browser import PHONE, chromium_fixture, page_fixture  # noqa: F401
from harness.client import Client
from harness.engine import ROOT, free_port
from harness.wait import wait_for

pytestmark = pytest.mark.slow

PAGES = {"playground": ".editor", "dashboard": ".tile"}
MAX_FIRST_LOAD_BYTES = 250_000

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


def test_every_language_has_a_starter_and_a_mode_that_loads_on_demand(page, engine):
    page.open(f"{engine.url}/playground/").find(".editor")
    at_first = len(page.fetched())
    for language in engine.get_json("/languages"):
        page.choose("Language", language["id"])
        starter = ROOT / "images" / language["id"] / "starter" / language["filename"]
        assert page.source() == starter.read_text()
        wait_for(lambda: is_highlighted(page), f"the mode of {language['id']}")
    assert len(page.fetched()) >= at_first + 15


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
