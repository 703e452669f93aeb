"""The alert rules, and Prometheus's own checker."""

import subprocess

from harness.engine import ROOT

ALERTS = ROOT / "prometheus" / "alerts.yml"


def promtool(*args, stdin=None):
    done = subprocess.run(["promtool", *args], input=stdin, capture_output=True, timeout=120)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
