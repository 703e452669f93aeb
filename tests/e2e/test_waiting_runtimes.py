"""A job that meets a waiting interpreter or compiler ends as it would after a fresh start."""

import contextlib
import re
import time

import pytest

from harness.blobs import upload
from harness.engine import Engine, shipped_languages
from harness.language_checks import checks_of, differences
from harness.language_choice import chosen_languages
from harness.needs import require_language, require_stack
from harness.patient import patient_languages
from harness.runtimes import HITS, NO_GVISOR, Runtimes
from harness.wait import wait_for

pytestmark = pytest.mark.slow

LANGUAGES = [name for name in chosen_languages()
             if "waiting_runtime_mb" in shipped_languages(name)[name]]
ARGUMENTS = ["-h", "", "two words", "żółw"]
# What any process can read of itself, without the numbers that differ from run to run.
PROCESS_FACTS = (
    # A runtime blocks every signal while it starts this shell, which may run before that has ended.
    "for _ in $(seq 100); do grep -q '^SigBlk:.f' /proc/$PPID/status || break; sleep 0.01; done; "
    "grep -E '^(Umask|PPid|Threads|Sig(Pnd|Blk|Ign|Cgt)|ShdPnd|Cap|NoNewPrivs|Seccomp)' "
    "/proc/$PPID/status; cat /proc/$PPID/limits /proc/$PPID/oom_score_adj; "
    "tr '\\0' '\\n' </proc/$PPID/environ; ls -A /app /tmp /dev/shm")
# Each prints what it can tell of how it was started, and then fails.
PROBES = {
    "python": """
import os, sys
print(sorted(sys.modules), sys.argv, sys.orig_argv, sys.path, sys.flags, __name__, __file__)
print(sorted(globals()), sorted(os.listdir("/proc/self/fd")), sys.stdout.line_buffering)
os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", input()], os.environ), 0)
print(sys.stdin.read(), 1 / 0)
""",
    "javascript": """
const fs = require("fs");
console.log(process.argv, process.execArgv, require.main === module, Object.keys(require.cache));
console.log(fs.readdirSync("/proc/self/fd"), Object.keys(globalThis));
const script = fs.readFileSync(0, "utf8").split("\\n")[0];
console.log(require("child_process").execSync(script).toString());
null.field;
""",
    "ruby": """# encoding: iso-8859-1
p ARGV, ARGV.map { |word| [word.encoding, word.frozen?] }, $0, __FILE__, __LINE__, "".encoding
p $LOADED_FEATURES, Dir.children("/proc/self/fd").sort, DATA.read, Thread.list.size
puts IO.popen(["sh", "-c", STDIN.gets]).read
raise "boom"
__END__
data
""",
}
# Starts of a program that the interpreter reads before the place at which it waits.
EARLY = {
    "python": [{"files": {"solution.py": "import random", "random.py": "print('own')"}}],
    "ruby": [{"code": "#!/usr/bin/ruby -w\np $VERBOSE, ARGV", "args": ARGUMENTS},
             {"code": "#!/usr/bin/env ruby\n# encoding: binary\np __LINE__, ''.encoding"},
             {"code": "p"}],
}


@contextlib.contextmanager
def engines(language, **settings):
    """Gives one whose runtime is in demand, and one without runtimes."""
    require_stack()
    require_language(language)
    runtimes = Runtimes(patient_languages(language))
    common = {"languages": runtimes.languages, **NO_GVISOR, **settings}
    with Engine(**common) as ahead, Engine(**common, WARM_RUNTIMES_ENABLED=False) as fresh:
        runtimes.ask_for(ahead, language)
        yield runtimes, ahead, fresh
        assert fresh.metrics()[HITS] == 0


@pytest.fixture(scope="module")
def python():
    with engines("python") as three:
        yield three


def outcome(result):
    return {field: result.get(field) for field in ("verdict", "exit_code", "signal", "stdout",
                                                   "stderr")}


@pytest.mark.parametrize("language", [pytest.param("python", marks=pytest.mark.backend),
                                      "javascript",
                                      pytest.param("ruby", marks=pytest.mark.languages)])
def test_the_program_cannot_tell(language):
    probe = {"code": PROBES[language], "args": ARGUMENTS, "stdin": f"{PROCESS_FACTS}\nmore"}
    with engines(language) as (runtimes, ahead, fresh):
        for request in probe, *EARLY.get(language, []):
            expected = outcome(fresh.run(language=language, **request))
            assert outcome(runtimes.run(ahead, language=language, **request)) == expected
            assert request is not probe or "NoNewPrivs" in expected["stdout"]


@pytest.mark.serial
def test_nodes_clocks_leave_out_the_wait_and_its_package_file_counts():
    with engines("javascript") as (runtimes, ahead, _):
        runtimes.wait(ahead, "javascript")
        time.sleep(3)
        result = runtimes.run(ahead, language="javascript", code="""console.log(
            performance.now(), process.uptime() * 1000, Date.now() - performance.timeOrigin)""")
        runtime, = runtimes.wait(ahead, "javascript")
        age_ms = [float(word) for word in result["stdout"].split()]
        assert 0 < min(age_ms) and max(age_ms) < 3000 and max(age_ms) - min(age_ms) < 1000

        result = ahead.run(language="javascript", files={
            "solution.js": "console.log(typeof require)", "package.json": '{"type": "module"}'})
        assert result["stdout"] == "undefined\n" and not runtime.is_running()


@pytest.mark.parametrize("language", [
    pytest.param(name, marks=[] if name == "python" else [pytest.mark.full]) for name in LANGUAGES])
@pytest.mark.languages
def test_every_check_ends_alike_both_ways(language):
    def run(engine, check):
        result = engine.run(language=language, **check.job,
                            **({"tests": [check.run]} if check.run is not None else {}))
        return result["tests"][0] if check.run is not None and result.get("tests") else result

    def without_numbers(result):
        """Addresses and times differ, and so does what is printed as memory runs out."""
        found = outcome(result)
        return found["verdict"] if found["verdict"] in ("oom", "timeout") else found | {
            field: re.sub(r"0x[0-9a-f]+|\d+", "0", found[field] or "")
            for field in ("stdout", "stderr")}

    checks = [check for check in checks_of(language) if "full" not in check.marks]
    with engines(language) as (runtimes, ahead, fresh):
        for check in checks:
            runtimes.wait(ahead, language)
            met = run(ahead, check)
            assert without_numbers(met) == without_numbers(run(fresh, check)), check.name
            if met["verdict"] != "timeout":
                expect = {name: value for name, value in check.expect.items()
                          if name != "warned_of"}
                assert not list(differences(expect, met)), check.name
        wait_for(lambda: ahead.metrics()[HITS] >= len(checks) / 3, "the runtimes' count")


@pytest.mark.languages
def test_a_waiting_compiler_takes_the_entry_reports_errors_and_gives_way_to_the_cache():
    files = {f"{name}.java": f"class {name} {{ void main() {{ IO.println(\"{name}\"); }} }}"
             for name in ("One", "Two")}
    with engines("java", COMPILE_CACHE_MB=16) as (runtimes, ahead, fresh):
        for cached in None, True:
            result = runtimes.run(ahead, language="java", files=files, entry="Two.java",
                                  memory_mb=64, output_files=["**"])
            assert (result["stdout"], result["compile"].get("cached")) == ("Two\n", cached)
            assert not any("Rehearsal" in name for name in result["files"])
        broken = {"language": "java", "code": "class A { int a = Rehearsal.none; }"}
        assert outcome(runtimes.run(ahead, **broken)) == outcome(fresh.run(**broken))


@pytest.mark.backend
@pytest.mark.serial
def test_the_start_is_charged_to_the_job_and_the_wait_is_not():
    """This interpreter takes 0.4 s of CPU time and 30 MiB to start."""
    start = ("import os, time\nheld = b'x' * (30 << 20)\nwhile time.process_time() < 0.4: pass\n"
             "if os.path.exists(os.environ['NOTE']): os.kill(os.getpid(), 19)\n"
             "exec(open('solution.py').read())")
    entry = patient_languages("python")["python"] | {
        "run_command": 'exec python3 -S -c "$START"',
        "env": {"START": start, "NOTE": "/tmp/.cee-wait"}}
    runtimes = Runtimes({"slow": entry})
    require_stack()
    with Engine(languages=runtimes.languages, **NO_GVISOR) as engine:
        def run(code="pass", **limits):
            return runtimes.run(engine, language="slow", code=code, line_buffered=True, **limits)

        runtimes.ask_for(engine, "slow")
        runtimes.wait(engine, "slow")
        time.sleep(3)
        for result in run(), run(cpu_time_ms=5000):
            assert result["verdict"] == "ok"
            assert 0.39e9 < result["time_used"] < 3e9 and 0.39e9 < result["cpu_time_used"] < 0.6e9
            assert 30 << 20 < result["memory_used_bytes"] < 40 << 20
        assert run(timeout_ms=300)["limit"] == "wall"
        assert run(cpu_time_ms=300)["limit"] == "cpu"
        spun = run("while True: pass", cpu_time_ms=600)
        assert spun["limit"] == "cpu" and 0.6e9 <= spun["cpu_time_used"] < 0.9e9
        assert run("more = b'x' * (100 << 20)")["verdict"] == "oom"


@pytest.mark.parametrize("fields", [
    {"env": {"A": "b"}}, {"interpreter_args": ["-O"]}, {"memory_mb": 16}, {"stack_mb": 2},
    {"line_buffered": False}, {"merge_stderr": True}, {"max_processes": 2},
    {"max_file_bytes": 99999}, {"address_space_mb": 200},
    {"run_command": "python3 -S solution.py"}], ids=lambda f: [*f][0])
def test_a_job_that_needs_another_start_gets_one(python, fields):
    runtimes, ahead, fresh = python
    request = {"language": "python", **fields, "code": """import os, sys
print(sys.flags, sys.stdout.line_buffering, open("/proc/self/limits").read(), os.environ,
      os.path.sameopenfile(1, 2), os.listdir("/tmp"),
      sum(map(str.isdigit, os.listdir("/proc"))))"""}
    runtimes.wait(ahead, "python")
    result = ahead.run(**request)
    assert not ahead.record(result["id"]).get("warnings")
    assert outcome(result) == outcome(fresh.run(**request)) and result["verdict"] == "ok"


def test_blobs_reach_a_job_in_a_sandbox_that_had_a_runtime(python):
    runtimes, ahead, _ = python
    blob = upload(ahead, b"x" * 100_000)
    code = "import sys; print(len(sys.stdin.read()), len(open('data').read()))"
    assert runtimes.run(ahead, language="python", code=code, stdin="a",
                        files={"data": blob})["stdout"] == "1 100000\n"
    runtimes.wait(ahead, "python")
    assert ahead.run(language="python", code=code, stdin=blob,
                     files={"data": "a"})["stdout"] == "100000 1\n"


def test_a_runtime_that_was_killed_costs_the_job_nothing(python):
    runtimes, ahead, _ = python
    runtime, = runtimes.wait(ahead, "python")
    runtime.kill()
    wait_for(lambda: runtime.status() == "zombie", "its end")
    assert ahead.run(language="python", code="print(1)")["stdout"] == "1\n"


def test_a_command_that_does_not_wait_is_given_up(start_engine):
    bash = shipped_languages("bash")["bash"] | {"waiting_runtime_mb": 1}
    engine = start_engine(languages={"bash": bash}, **NO_GVISOR)
    complaint = "goes without a runtime of bash: it ended and did not wait"
    for _ in range(2):
        engine.run(language="bash", code=":")
    wait_for(lambda: complaint in engine.log(), engine.log)
    for _ in range(3):
        assert engine.run(language="bash", code="echo 1")["stdout"] == "1\n"
        time.sleep(0.7)
    assert engine.log().count(complaint) == 1


def test_runtimes_need_demand_and_stay_within_the_pools_memory(start_engine):
    python = shipped_languages("python")["python"] | {"aliases": []}
    runtimes = Runtimes({"once": python, "often": python | {"waiting_runtime_mb": 60},
                         "large": python | {"waiting_runtime_mb": 101}})
    engine = start_engine(languages=runtimes.languages, WARM_POOL_SIZE=6, WARM_POOL_MEMORY_MB=100,
                          SANDBOX_BACKEND="native")
    engine.run(language="once", code="pass")
    for language in "large", "often":
        runtimes.ask_for(engine, language)
    runtimes.wait(engine, "often")
    time.sleep(2)
    assert [len(runtimes.waiting(name)) for name in runtimes.languages] == [0, 1, 0]
