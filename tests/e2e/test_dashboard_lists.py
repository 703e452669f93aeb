"""The dashboard's filters, paging, usage and problems."""

import pytest

from harness.api import OPERATOR_KEY, UNKNOWN_ID, tenant
from harness.browser import Keys, chromium_fixture, page_fixture  # noqa: F401
from harness.engine import ROOT, Engine, shipped_languages
from harness.needs import require_stack
from harness.pages import listed, sign_in
from harness.wait import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def engine():
    require_stack()
    bash = shipped_languages("bash")["bash"] | {"aliases": []}
    languages = shipped_languages("python") | {
        name.lower(): bash | {"name": name, "family": name} for name in ("R", "Rust", "Ruby")}
    with Engine(languages=languages, API_KEYS=OPERATOR_KEY, WARM_POOL_ENABLED=False) as running:
        running.maths = tenant(running, "Maths 101")
        running.others = [tenant(running, f"Class {n}") for n in range(20)]
        running.timed_out = running.maths.run(language="ruby", code="sleep 9", timeout_ms=50)["id"]
        running.crashed = running.run(language="ruby", code="false")["id"]
        for job_id in [running.submit(language="rust", code=":") for _ in range(53)]:
            running.delete(f"/jobs/{job_id}")
        yield running


def jobs(page, engine, key=None):
    sign_in(page, engine, key or engine.key)
    page.click("Jobs")
    page.find("tbody")


def test_typing_in_a_menu_and_a_second_filter_on_a_slow_link(page, engine):
    jobs(page, engine)
    page.script("""const real = fetch;
        window.fetch = (...args) => new Promise((go) => setTimeout(go, 600))
            .then(() => real(...args));""")
    page.control("Language").send_keys("r")
    for letter in "uby":
        page.press(letter)
    page.choose("Status", "failed")
    assert listed(page, 1) == [engine.timed_out[:8]] and page.value("Language") == "ruby"
    assert "Cut short: a limit" in page.text("option:checked")
    page.choose("Status", "completed")
    wait_for(lambda: listed(page, 1) == [engine.crashed[:8]], "the job that ran to its end")
    assert "right or wrong" in page.text("option:checked")


def test_paging_and_back_keep_the_focus_and_the_scroll_position(page, engine):
    page.resize(1280, 500)
    jobs(page, engine)
    page.named("Older").send_keys(Keys.ENTER)
    page.sees("Page 2", ".pager")
    assert page.focused() == "Older" and page.script("return scrollY") > 400
    last = listed(page, 25)[-1]
    page.script("scrollBy(0, -30)")
    top = page.script("return scrollY")
    page.click(last)
    page.find(".facts")
    page.driver.back()
    wait_for(lambda: page.focused().startswith(last), page.focused)
    assert page.script("return scrollY") == top
    page.click("Older")
    listed(page, 5)
    assert page.focused() == "Older"


def test_search_by_id_and_a_tenant_as_it_is_typed(page, engine):
    page.tolerated.append("status of 400")
    jobs(page, engine)
    for typed in engine.crashed[:6], f" {engine.timed_out.upper()} ":
        page.fill("Id", typed + Keys.ENTER)
        wait_for(lambda: typed.strip().lower()[:6] == listed(page, 1)[0][:6], page.text)
    page.fill("Id", "xyz" + Keys.ENTER)
    page.sees("must be a job id, or its first characters", ".notice")
    page.click("Clear the filters")
    listed(page, 25)
    assert page.value("Id") == ""
    page.fill("Tenant", " maths  101 " + Keys.ENTER)
    assert listed(page, 1) == [engine.timed_out[:8]]


@pytest.mark.parametrize("query", ["after=nonsense", f"after={UNKNOWN_ID}", "tenant=default"])
def test_a_bad_cursor_or_a_forbidden_filter_has_a_way_back(page, engine, query):
    page.tolerated.append("status of 40")
    jobs(page, engine, engine.maths.key)
    page.open(f"{engine.url}/dashboard/#/jobs?{query}").find(".notice")
    assert not page.find("tbody").is_displayed()
    page.click("Clear the filters")
    wait_for(lambda: page.script("return document.querySelector('tbody')?.checkVisibility()")
             and not page.all(".notice"), page.text)


def test_usage_of_a_chosen_tenant(page, engine):
    sign_in(page, engine, engine.key)
    page.click("Usage")
    page.click("Maths 101")
    page.sees("Maths 101, by day")
    assert page.script("const { top, bottom } = arguments[0].getBoundingClientRect(); "
                       "return top > 0 && bottom < innerHeight", page.find("[aria-label=Days]"))
    page.click("CSV")
    rows = page.downloaded("cee-usage.csv").decode().splitlines()[1:]
    assert rows and all("Maths 101" in row for row in rows)
    page.open(f"{engine.url}/dashboard/#/usage?tenant=nobody").sees("No tenant is called “nobody”")
    assert not page.all("table")


def test_problems_with_their_size_tests_and_verdicts(page, engine):
    folder = ROOT / "examples/problems/triangle"
    engine.cee("problem", "add", folder, CEE_URL=engine.url, CEE_API_KEY=engine.others[0].key)
    engine.others[0].request("PUT", "/problems/big", json={"tests": [{"stdin": "x" * 2**20}]})
    right = (folder / "submissions/accepted/formula.py").read_text()
    for code in right, right, "print(0)":
        engine.others[0].run(language="python", code=code, problem="triangle")
    sign_in(page, engine, engine.key)
    page.click("Problems")
    page.sees("“default” has no problems")
    page.fill("Tenant", "class 0" + Keys.ENTER)
    assert listed(page, 2) == ["big", "triangle"]
    assert page.texts("[data-title=Tests]") == ["1", "5"]
    assert page.texts("[data-title=Size]")[0] == "1 MiB"
    assert page.texts("tbody .badge") == ["OK 2", "Wrong answer 1"]
    assert page.accessibility_faults() == []
    assert engine.maths.get("/problems?tenant=Class 0").status_code == 403
    assert engine.maths.get_json("/problems") == []
