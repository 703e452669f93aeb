"""Chromium, driven as a person would drive it: by what the page shows and by its labels."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.engine import ROOT
from harness.wait import wait_for

try:
    from selenium import webdriver
    from selenium.common.exceptions import StaleElementReferenceException
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.common.keys import Keys
except ImportError:
    pytest.skip("python3-selenium is not installed", allow_module_level=True)

AXE = ROOT / "web/node_modules/axe-core/axe.min.js"
FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
DESKTOP, PHONE = (1280, 800), (360, 740)

# Taken as markup, this would add elements and errors to the page.
HOSTILE = "<img src=x onerror=document.title=1><svg onload=alert(1)>"


def start_chromium(downloads):
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not browser or not driver:
        pytest.skip("chromium and chromedriver are not on PATH")
    if not (ROOT / "web/dist").exists():
        pytest.skip("the pages are not built: run `npm ci && npm run build` in web/")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for flag in FLAGS + (("--no-sandbox",) if os.geteuid() == 0 else ()):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(driver), options=options)


class Page:
    def __init__(self, driver, downloads):
        self.driver = driver
        self.downloads = downloads
        self.tolerated = []
        self.resize(*DESKTOP)
        self.prefer("light")

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def prefer(self, theme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": theme}]})

    def open(self, url):
        self.driver.get(url)
        return self

    def forget(self):
        """As if the next page were opened on another device."""
        if self.driver.current_url.startswith("http"):
            self.script("localStorage.clear(); sessionStorage.clear()")
        self.driver.get("about:blank")

    def script(self, source, *args):
        return self.driver.execute_script(source, *args)

    def all(self, css):
        return self.driver.find_elements("css selector", css)

    def find(self, css):
        return wait_for(lambda: self.all(css), lambda: f"{css} in:\n{self.text()}")[0]

    def texts(self, css):
        return self.script("return [...document.querySelectorAll(arguments[0])]"
                           ".map((element) => element.textContent)", css)

    def text(self, css="body"):
        return "\n".join(self.texts(css))

    def sees(self, words, css="body"):
        wait_for(lambda: words in self.text(css),
                 lambda: f"{words!r} in {css}; the page says:\n{self.text()[:2000]}")

    def click(self, name):
        """Presses the button, link or row with this name, in the dialog if one is open."""
        def attempt():
            found = self.script("""
                const scope = document.querySelector("dialog[open]") ?? document;
                return [...scope.querySelectorAll("button, a, summary .name")].find((element) =>
                    (element.ariaLabel ?? element.textContent) === arguments[0]);""", name)
            try:
                return found and (found.click() or True)
            except StaleElementReferenceException:
                return False
        wait_for(attempt, lambda: f"{name!r} to press in:\n{self.text()[:2000]}")

    def control(self, label):
        """The last form control whose label starts with these words."""
        return wait_for(lambda: self.script("""
            return [...document.querySelectorAll("input, select, textarea")].findLast((element) =>
                (element.ariaLabel ?? element.labels[0].textContent).startsWith(arguments[0]));
            """, label), f"a control named {label!r}")

    def fill(self, label, text):
        self.control(label).send_keys(Keys.CONTROL, "a", Keys.NULL, text)

    def choose(self, label, value):
        self.control(label).find_element("css selector", f"[value='{value}']").click()

    def choose_language(self, language):
        self.find(".language-menu button").click()
        self.find(f"[id='language-option-{language}']").click()

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def editor(self):
        return self.find(".editor").shadow_root.find_element("css selector", ".cm-content")

    def source(self):
        return self.script("return [...arguments[0].querySelectorAll('.cm-line')]"
                           ".map((line) => line.textContent).join('\\n')", self.editor())

    def paste(self, code):
        """Replaces the editor's text. Typing it would add indentation and closing brackets."""
        editor = self.editor()
        editor.send_keys(Keys.CONTROL, "a")
        self.script("""
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", arguments[1]);
            arguments[0].dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
            """, editor, code)

    def downloaded(self, name):
        path = self.downloads / name
        wait_for(lambda: path.exists() and path.stat().st_size, f"the download of {name}")
        return path.read_bytes()

    def fetched(self):
        """The address and the bytes on the wire of everything that this page has loaded."""
        return self.script("""
            return ["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type))
                .map((entry) => [entry.name, entry.transferSize]);""")

    def accessibility_faults(self):
        if not AXE.exists():
            pytest.skip("axe-core is not installed: run `npm ci` in web/")
        if not self.script("return !!window.axe"):
            self.script(AXE.read_text())
        found = self.script("return axe.run({ preload: false, resultTypes: ['violations'] })"
                            ".then((report) => report.violations)")
        return [(fault["id"], fault["impact"], [node["html"][:200] for node in fault["nodes"]])
                for fault in found]

    def console_errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] in ("SEVERE", "WARNING")
                and not any(words in entry["message"] for words in self.tolerated)]


@pytest.fixture(scope="module", name="chromium")
def chromium_fixture():
    with tempfile.TemporaryDirectory() as downloads, start_chromium(downloads) as driver:
        yield driver, Path(downloads)


@pytest.fixture(name="page")
def page_fixture(chromium):
    """
    A blank page. The test fails on any console error, a breach of the Content-Security-Policy
    included, unless it holds words that are in `page.tolerated`.
    """
    page = Page(*chromium)
    yield page
    page.forget()
    errors = page.console_errors()
    assert not errors, errors
