"""Chromium and Firefox, driven as a person would: by what the page shows and by its labels."""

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
    from selenium.webdriver.firefox.service import Service as FirefoxService
except ImportError:
    pytest.skip("python3-selenium is not installed", allow_module_level=True)

AXE = ROOT / "web/node_modules/axe-core/axe.min.js"
FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
DESKTOP, PHONE = (1280, 800), (360, 740)

# Taken as markup, this would add elements and errors to the page.
HOSTILE = "<img src=x onerror=document.title=1><svg onload=alert(1)>"


def require_pages():
    if not (ROOT / "web/dist").exists():
        pytest.skip("the pages are not built: run `npm ci && npm run build` in web/")


def start_firefox(folder):
    browser = shutil.which("firefox-esr")
    driver = shutil.which("geckodriver", path=f"{ROOT}/build/geckodriver/bin:{os.environ['PATH']}")
    if not browser or not driver:
        pytest.skip("firefox-esr and geckodriver are not installed")
    require_pages()
    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    for flag in "--headless", f"--width={DESKTOP[0]}", f"--height={DESKTOP[1] + 100}":
        options.add_argument(flag)
    for name, value in {"network.dns.disabled": True, "network.proxy.type": 0,
                        "browser.download.folderList": 2,
                        "browser.download.dir": str(folder)}.items():
        options.set_preference(name, value)
    service = FirefoxService(driver, log_path=os.devnull, env=os.environ | {"HOME": str(folder)})
    return webdriver.Firefox(service=service, options=options)


def start_chromium(downloads):
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not browser or not driver:
        pytest.skip("chromium and chromedriver are not on PATH")
    require_pages()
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
            # A page saves as it is left.
            self.script("""localStorage.clear();
                addEventListener("pagehide", () => sessionStorage.clear());""")
        self.driver.get("about:blank")

    def open_tab(self, url):
        """Gives the tab that it leaves, for go_to_tab()."""
        left = self.driver.current_window_handle
        self.driver.switch_to.new_window("tab")
        self.open(url)
        return left

    def go_to_tab(self, tab):
        self.driver.switch_to.window(tab)

    def close_other_tabs(self):
        first, *others = self.driver.window_handles
        for tab in others:
            self.go_to_tab(tab)
            self.driver.close()
        self.go_to_tab(first)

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

    def named(self, name):
        """The button, link or row with this name, in the dialog if one is open. Or None."""
        return self.script("""
            const scope = document.querySelector("dialog[open]") ?? document;
            return [...scope.querySelectorAll("button, a, summary .name")].find((element) =>
                (element.ariaLabel ?? element.textContent) === arguments[0]);""", name)

    def double_click(self, name):
        target = wait_for(lambda: self.named(name), name)
        webdriver.ActionChains(self.driver, duration=0).double_click(target).perform()

    def focused(self):
        """The name of what has the keyboard's focus."""
        return self.script("const at = document.activeElement; "
                           "return at.ariaLabel ?? at.dataset.key ?? at.tagName")

    def click(self, name):
        def attempt():
            found = self.named(name)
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

    def value(self, label):
        return self.control(label).get_property("value")

    def fill(self, label, text):
        control = self.control(label)
        control.send_keys(Keys.CONTROL, "a")
        control.send_keys(text)

    def choose(self, label, value):
        wait_for(lambda: self.control(label).find_elements("css selector", f"[value='{value}']"),
                 f"{value} among the choices")[0].click()

    def choose_language(self, language):
        self.find(".language-menu button").click()
        self.find(f"[id='language-option-{language}']").click()

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def editor(self):
        return self.script("return arguments[0].shadowRoot.querySelector('.cm-content')",
                           self.find(".editor"))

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
            // Firefox ignores the data that an event is made with.
            const event = Object.defineProperty(new Event("paste"), "clipboardData",
                { value: clipboardData });
            arguments[0].dispatchEvent(event);
            """, editor, code)

    def drop(self, files):
        """Drops {name: bytes} on the editor."""
        self.script("""
            const dataTransfer = new DataTransfer();
            for (const [name, bytes] of arguments[1]) {
                dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            }
            arguments[0].dispatchEvent(new DragEvent("drop",
                { dataTransfer, bubbles: true, composed: true, cancelable: true }));
            """, self.editor(), [[name, list(content)] for name, content in files.items()])

    def layout_faults(self):
        """What reaches past the screen or its box, and the controls too small for a finger."""
        return self.script("""
            const name = (element) => element.outerHTML.slice(0, 120);
            const shown = (css) => [...document.querySelectorAll(css)].filter((element) =>
                element.checkVisibility());
            const wide = shown("html, .card, .table, .switcher, .result").filter((element) =>
                element.scrollWidth > element.clientWidth + 1);
            const small = shown("button, select, summary, nav a, td > a, .card-head > a, .check, "
                + "input:not([type=checkbox])").filter((element) => {
                    const { width, height } = element.getBoundingClientRect();
                    return Math.min(width, height) < 43.5;
                });
            return [...wide.map((element) => "clipped: " + name(element)),
                ...small.map((element) => "small: " + name(element))];""")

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
def page_fixture(chromium, start_engine):
    """
    A blank page. The test fails on any console error, a breach of the Content-Security-Policy
    included, unless it holds words that are in `page.tolerated`. It asks for `start_engine` so that
    the page is left before the test's engines stop.
    """
    page = Page(*chromium)
    page.resize(*DESKTOP)
    page.prefer("light")
    yield page
    page.close_other_tabs()
    page.forget()
    errors = page.console_errors()
    assert not errors, errors


@pytest.fixture(scope="module", name="firefox")
def firefox_fixture():
    """A page, whose screen and theme cannot be changed, and whose console cannot be read."""
    with tempfile.TemporaryDirectory() as folder, start_firefox(folder) as driver:
        yield Page(driver, Path(folder))
