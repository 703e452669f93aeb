"""The alert rules."""

import re

from harness.engine import ROOT
from harness.prometheus import ALERTS, promtool


def test_the_alerts_fire_when_they_should_and_are_explained():
    promtool("check", "rules", ALERTS)
    promtool("test", "rules", ROOT / "tests" / "static" / "alerts_test.yml")
    manual = (ROOT / "docs" / "operations.md").read_text()
    names = re.findall(r"alert: (\w+)", ALERTS.read_text())
    assert names and [name for name in names if f"`{name}`" not in manual] == []
