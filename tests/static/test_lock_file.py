"""The lock file of the pages' dependencies."""

import json

from harness.engine import ROOT


def test_the_lock_file_pins_by_hash_and_names_no_host():
    packages = json.loads((ROOT / "web/package-lock.json").read_text())["packages"]
    del packages[""]
    assert all("integrity" in entry and "resolved" not in entry for entry in packages.values())
