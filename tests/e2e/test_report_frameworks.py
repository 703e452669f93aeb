"""`report` with what pytest, JUnit 5 and GoogleTest really write."""

import pytest

from harness.needs import require_language

pytestmark = pytest.mark.further_languages

PYTEST = """
import pytest
from solution import *
@pytest.fixture
def broken(): raise OSError("no set-up")
def test_passes(): pass
def test_fails(): assert False, "\\x1b[31mżółw <&>"
@pytest.mark.skip(reason="not yet")
def test_skipped(): pass
def test_set_up(broken): pass
"""
JUNIT = """
import org.junit.jupiter.api.*;
class SomeTest {
    @Test void passes() { System.out.println("\\u001b[31m\\0"); }
    @Test void fails() { Assertions.fail("\\u001b[31mżółw <&>"); }
    @Test @Disabled("not yet") void skipped() {}
}
class BrokenTest {
    @BeforeAll static void setUp() { throw new IllegalStateException("no set-up"); }
    @Test void set_up() {}
}
"""
GOOGLETEST = """
#include <gtest/gtest.h>
TEST(Some, passes) {}
TEST(Some, fails) { FAIL() << "\\x1b[31mżółw <&>"; }
TEST(Some, skipped) { GTEST_SKIP() << "not yet"; }
TEST(Some, DISABLED_off) {}
struct Broken : testing::Test { void SetUp() override { throw std::runtime_error("no set-up"); } };
TEST_F(Broken, set_up) {}
"""
PYTEST_JOB = {"language": "python-science", "code": "pass", "files": {"test_some.py": PYTEST},
              "run_command": "pytest --junitxml=r.xml", "report": "r.xml"}


@pytest.mark.parametrize("job", [
    PYTEST_JOB,
    {"language": "java", "files": {"SomeTest.java": JUNIT}, "report": "reports/*.xml"},
    {"language": "cpp", "code": GOOGLETEST, "compile_args": ["-O0", "-lgtest", "-lgtest_main"],
     "args": ["--gtest_output=xml:r.xml"], "report": "r.xml"},
], ids=["pytest", "junit", "googletest"])
def test_each_kind_of_case(engine, job):
    require_language(job["language"])
    result = engine.run(**job)
    assert (result["verdict"], result["passed"]) == ("wrong_answer", 1), result
    cases = {case["name"].removeprefix("test_").removesuffix("()"): case
             for case in result["cases"]}
    for name, verdict, message in [("passes", "ok", ""), ("fails", "wrong_answer", "żółw <&>"),
                                   ("skipped", "skipped", "not yet"),
                                   ("set_up", "wrong_answer", "no set-up")]:
        assert cases[name]["verdict"] == verdict and message in cases[name]["message"], cases


@pytest.mark.parametrize("code", ["import sys; sys.exit(0)", "import os; os._exit(0)", "def f(:",
                                  "import pytest; pytest.skip(allow_module_level=True)"])
def test_a_solution_that_keeps_the_tests_from_running_is_not_ok(engine, code):
    require_language("python-science")
    result = engine.run(**PYTEST_JOB | {"code": code})
    assert result["verdict"] in ("wrong_answer", "runtime_error") and result["passed"] == 0
