"""The program's own options, its settings, and the pages that describe them."""

import json
import re

import pytest

from harness.engine import ROOT, cee, commands


def test_version_is_the_package_version():
    version = re.search(r"AC_INIT\(\[cee\], \[(.*?)\]", (ROOT / "configure.ac").read_text())[1]
    assert cee("--version").stdout == f"cee {version}\n"


def test_every_command_has_help():
    listed = commands()
    assert {"serve", "api", "worker", "run", "verify", "images", "keys", "doctor"} <= set(listed)
    for command in listed:
        assert f"Usage: cee {command}" in cee(command, "--help").stdout


def test_an_unknown_command_is_named_harmlessly():
    done = cee("ser\x1b[2Jve", check=False)
    assert done.returncode == 2
    assert 'unknown command "ser\\x1b[2Jve"' in done.stderr


@pytest.mark.parametrize("command", ["serve", "api", "worker"])
def test_a_bad_setting_stops_start_up(command, tmp_path):
    config = tmp_path / "cee.conf"
    config.write_text("MAX_WORKERS=many\n")
    done = cee(command, "--config", config, check=False, CEE_STATE_DIR=tmp_path / "state")
    assert done.returncode == 78
    assert 'MAX_WORKERS: "many" is not a whole number' in done.stderr
    assert not (tmp_path / "state").exists()


def test_the_manual_lists_every_setting_as_the_program_does():
    documented = re.findall(r"^\| `(\w+)` \| (?:`(.*?)` )?\| (.*) \|$",
                            (ROOT / "docs/configure.md").read_text(), re.M)
    assert ([f"{name}={default}\t{text}" for name, default, text in documented]
            == cee("settings").stdout.splitlines())


def test_links_in_the_manual_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [(page, link) for page in pages
             for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())]
    assert links
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name}: {link}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-")
                              for heading in headings], f"{page.name}: {link}"
    index = (ROOT / "docs/README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"({page.name})" not in index] == [
        "README.md"]


def test_logs_are_json_lines_that_name_the_job_and_its_worker(start_engine):
    engine = start_engine()
    job_id = engine.run(language="bash", code="true")["id"]
    worker_id = engine.record(job_id)["worker_id"]
    engine.stop()
    lines = [json.loads(line) for line in engine.log().splitlines()]
    assert any(line.get("job_id") == job_id and line.get("worker_id") == worker_id
               for line in lines)
