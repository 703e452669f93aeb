"""Which languages the tests use."""

import os

from harness.engine import ROOT, shipped_languages

# CI always builds these, so any test may use them.
CORE_LANGUAGES = (ROOT / "tests/core-languages.txt").read_text().split()


def chosen_languages():
    """Those that the language suite runs for: CEE_TEST_LANGUAGES holds ids, or `all`."""
    chosen = os.environ.get("CEE_TEST_LANGUAGES", "").split() or CORE_LANGUAGES
    return list(shipped_languages()) if chosen == ["all"] else chosen
