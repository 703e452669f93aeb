"""`report`: a verdict from the unit tests that a run reports. docs/unit-tests.md has real ones."""

import pytest

from harness import cli_run

PASSED = '<testsuite><testcase classname="A" name="adds" time="0.5"/></testsuite>'
FAILED = '<testcase name="subtracts"><failure message="1 is not 2"/></testcase>'


def run(engine, code, **fields):
    return engine.run(**{"language": "bash", "code": code, "report": "report.xml"} | fields)


def test_cases_of_several_files_decide_the_verdict_whatever_the_exit_code(engine):
    result = run(engine, f"mkdir out; echo '{PASSED}' >out/1.xml; echo '{FAILED}' >out/2.xml",
                 report="./out/*.xml", output_files=["out/1.xml"])
    assert (result["verdict"], result["passed"], result["total"]) == ("wrong_answer", 1, 2)
    assert result["cases"] == [
        {"name": "adds", "suite": "A", "verdict": "ok", "message": "", "time_used": 500_000_000},
        {"name": "subtracts", "suite": "", "verdict": "wrong_answer", "message": "1 is not 2",
         "time_used": 0}]
    assert list(result["files"]) == ["out/1.xml"]
    assert engine.get_json(f"/jobs/{result['id']}")["result"]["cases"] == result["cases"]
    listed = next(job for job in engine.get_json("/dashboard/jobs")
                  if job["id"] == result["id"])["result"]
    assert (listed["passed"], listed["total"], "cases" in listed) == (1, 2, False)


@pytest.mark.backend
@pytest.mark.parametrize("code, fields, verdict, error", [
    (f"echo '{PASSED}' >report.xml", {}, "ok", None),
    ("exit 0", {"files": {"report.xml": PASSED}}, "wrong_answer", "left no report"),
    ("exit 0", {"compile_command": f"echo '{PASSED}' >report.xml"}, "wrong_answer",
     "left no report"),
    ("ln -s other.xml report.xml", {"files": {"other.xml": PASSED}}, "wrong_answer",
     "left no report"),
    ("head -c 5M /dev/zero >report.xml", {}, "wrong_answer", "larger than 4 MiB"),
    ("exit 3", {}, "runtime_error", "left no report"),
], ids=["written", "sent", "compiled", "link", "large", "crash"])
def test_only_a_report_that_the_run_wrote_counts(engine, code, fields, verdict, error):
    result = run(engine, code, **fields)
    assert result["verdict"] == verdict
    assert error in result["report_error"] if error else "report_error" not in result


@pytest.mark.parametrize("fields, cause", [
    ({"report": "../report.xml"}, "report"),
    ({"report": ["report.xml"]}, "report must be a string"),
    ({"expected_stdout": "1"}, "cannot stand beside tests"),
])
def test_a_bad_report_field_is_refused(engine, fields, cause):
    answer = engine.post("/submit", json={"language": "bash", "code": ":", "report": "r"} | fields)
    assert answer.status_code == 400 and cause in answer.text


def test_a_stored_problem_brings_the_tests(engine):
    script = f"([ $(bash solution.sh) = 2 ] && echo '{PASSED}' || echo '{FAILED}') >r.xml"
    problem = {"report": "r.xml", "files": {"bash": {"check": script}},
               "run_command": {"bash": "bash check"}}
    hidden = engine.request("PUT", "/problems/two", json=problem | {"return_output": "none"})
    assert hidden.status_code == 400 and "cannot hide" in hidden.text
    assert engine.request("PUT", "/problems/two", json=problem).status_code == 201
    assert [engine.run(language="bash", code=f"echo {number}", problem="two")["verdict"]
            for number in (2, 3)] == ["ok", "wrong_answer"]


def test_cee_run_prints_a_row_for_each_case(engine, tmp_path):
    (tmp_path / "a.sh").write_text(f"echo '{PASSED}' >1.xml; echo '{FAILED}' >2.xml; echo done")
    status, stdout, _ = cli_run.run(engine, "--report", "*.xml", tmp_path / "a.sh")
    assert status == 1
    assert [line.split() for line in stdout.decode().splitlines() if line] == [
        ["done"], ["CASE", "VERDICT", "TIME"], ["adds", "ok", "500", "ms"],
        "subtracts wrong_answer 0 ms 1 is not 2".split(), "1 of 2 passed".split()]
