"""Which languages the tests use."""

import os

from harness.engine import shipped_languages

# CI always builds these, so any test may use them.
CORE_LANGUAGES = ["python", "golang", "c", "cpp", "javascript", "typescript", "java", "rust", "ruby",
                  "php", "bash", "perl", "lua", "dart", "julia", "r", "elixir", "erlang", "clojure",
                  "haskell"]


def chosen_languages():
    """Those that the language suite runs for: the ids in CEE_TEST_LANGUAGES, or all."""
    chosen = os.environ.get("CEE_TEST_LANGUAGES", "").split() or CORE_LANGUAGES
    return list(shipped_languages()) if chosen == ["all"] else chosen
