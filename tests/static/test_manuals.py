"""The manual, man pages, cee.conf, units and packages' versions, against the program."""

import re
import subprocess

import pytest

from harness.engine import CEE, ROOT, cee, commands, default_settings


def man_page(name):
    text = subprocess.run(["mandoc", "-Tascii", "-Owidth=400", CEE.parent / "man" / name],
                          check=True, capture_output=True, text=True).stdout
    return re.sub(r".\x08", "", text)


@pytest.mark.parametrize("name", ["cee.1", "cee.conf.5"])
def test_a_man_page_is_well_formed(name):
    subprocess.run(["mandoc", "-Tlint", "-Wwarning", CEE.parent / "man" / name], check=True)
    assert not re.search(r"@\w+@", man_page(name))


def test_the_man_page_has_exactly_the_commands_and_options():
    documented = re.findall(r"^\.It Cm (\S+)", (ROOT / "man/cee.1.in").read_text(), re.MULTILINE)
    assert sorted(documented) == sorted(commands())
    helps = cee("--help").stdout + "".join(cee(name, "--help").stdout for name in commands())
    option = re.compile(r"--[a-z][a-z-]*")
    assert set(option.findall(man_page("cee.1"))) == set(option.findall(helps))


def test_the_settings_page_has_every_default():
    listed = re.findall(r"^ {5}([A-Z][A-Z0-9_]*)=(\S*)", man_page("cee.conf.5"), re.MULTILINE)
    assert dict(listed) == default_settings()


def test_the_shipped_settings_show_true_defaults_and_no_secret():
    lines = re.findall(r"^(#?)([A-Z0-9_]+)=(.*)", (ROOT / "cee.conf").read_text(), re.MULTILINE)
    shown = {name: value for mark, name, value in lines if mark}
    assert shown and shown.items() <= default_settings().items()
    assert {name: value for mark, name, value in lines if not mark} == {
        "CEE_RUN_DIR": "/run/cee", "LISTEN_ADDRESS": "127.0.0.1"}
    assert "listen 127.0.0.1:8080" in cee("--config", ROOT / "cee.conf", "nginx", "print").stdout


def test_the_api_unit_is_hardened():
    # The threshold is in tenths.
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=20",
                    CEE.parent / "systemd" / "cee-api.service"], check=True)


def test_the_packages_have_the_programs_version():
    version = cee("--version").stdout.split()[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"cee ({version}-")
    assert re.search(r"^Version: +(.*)", (ROOT / "rpm/cee.spec").read_text(), re.M)[1] == version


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
