"""The scripts that read jobs and figures, and purge.lua."""

from harness.engine import ROOT
from harness.store import Slot, Store, shipped_scripts


def ids(listing):
    return [record["id"] for record in listing[0]]


def total(steps, prefix):
    return sum(int(count) for counts in steps.values() for name, count in counts.items()
               if name.startswith(prefix))


def test_every_script_is_called_by_a_test():
    tests = "".join(path.read_text() for path in (ROOT / "tests" / "store").glob("test_*.py"))
    assert [name for name in shipped_scripts()
            if not hasattr(Store, name) or f"store.{name}(" not in tests] == []


def test_a_job_is_read_by_its_tenant_and_the_operator_only(store):
    store.accept("a")
    for read in (store.record, store.request, store.progress):
        assert read("a", "tenant") == read("a") is not None
        assert read("a", "stranger") is read("unknown") is None
    assert store.list("stranger", before="a") is None


def test_progress_gives_the_events_in_portions_and_then_the_result(store):
    store.accept("a", live=1, warnings='["careful"]')
    claim = store.claim()
    store.renew(claim, ["one", "two", "three"])
    assert store.progress("a", after=2) == {"finished": 0, "more": 0, "events": ["three"],
                                            "result": "", "warnings": '["careful"]'}
    store.finish(claim, result="whole", brief="part")
    portions = [store.progress("a", after=after, max_bytes=4) for after in (0, 2, 3)]
    assert [(each["events"], each["more"], each["result"]) for each in portions] == [
        (["one", "two"], 1, ""), (["three"], 0, "whole"), ([], 0, "whole")]
    assert store.progress("a", wants_result=False)["result"] == ""


def test_lists_are_newest_first_and_take_every_filter(store):
    store.heartbeat(languages=("c", "cpp"))
    for job, verdict in (("x1", "ok"), ("y2", "oom"), ("x3", "wrong_answer")):
        store.accept(job, job[0])
        store.finish(store.claim(), verdict, result="whole", brief="part")
    store.accept("x4", "x", "cpp")
    store.release(store.claim(), "cause", max_attempts=1)
    store.accept("y5", "y", "cpp")
    store.claim()
    store.accept("x6", "x")
    for wanted, found in [
            ({}, "x6 y5 x4 x3 y2 x1"), ({"tenant": "y"}, "y5 y2"), ({"language": "cpp"}, "y5 x4"),
            ({"status": "queued"}, "x6"), ({"status": "running"}, "y5"), ({"dead": 1}, "x4"),
            ({"status": "completed"}, "x3 x1"), ({"status": "failed"}, "x4 y2"),
            ({"verdict": "ok"}, "x1"), ({"verdict": "oom", "tenant": "x"}, ""),
            ({"before": "x4", "limit": 2}, "x3 y2")]:
        assert ids(store.list(**wanted)) == found.split(), wanted
    assert store.list(verdict="ok")[0][0]["result"] == "part"


def test_a_list_goes_on_from_batch_to_batch_and_leaves_out_expired_jobs(store, redis):
    store.accept("oldest")
    store.finish(store.claim())
    for n in range(500):
        store.accept(f"job{n}")
    redis.delete("cee:job:job499")
    assert ids(store.list(limit=1)) == ["job498"]
    records, start = store.list(verdict="ok")
    assert records == []
    assert store.list(verdict="ok", start=start) == ([store.record("oldest")], "")


def test_purging_keeps_the_dead_letter_s_record(store):
    store.accept("a")
    assert store.purge("a") == 0
    store.release(store.claim(), "cause", max_attempts=1)
    assert (store.purge("a"), store.purge("a"), ids(store.list(dead=1))) == (1, 0, [])
    assert store.record("a")["verdict"] == "internal_error"


def test_metrics_count_jobs_workers_and_durations(store):
    store.heartbeat("starting", ready=False, slots=3)
    for job in ("x1", "x2", "x3", "x4"):
        store.accept(job, "x")
    store.finish(store.claim(), "oom")
    store.release(store.claim(), "cause")
    store.claim()
    metrics = store.metrics()
    assert (metrics["queued"], metrics["running"]) == ({"x": "2"}, {"x": "1"})
    assert {"queue_depth": 2, "running": 1, "workers": 2, "workers_ready": 1, "slots": 4,
            "slots_busy": 1, "max_stored": 2**30}.items() <= metrics["gauges"].items()
    assert metrics["gauges"]["queue_age"] > 0
    counters = metrics["counters"]
    assert {"jobs:oom:c": "1", "tenant_jobs:oom:x": "1", "retries": "1"}.items() <= counters.items()
    observed = {name: sum(int(counters.get(f"{name}:{bound}", 0)) for bound in bounds.split())
                for name, bounds in metrics["bounds"].items()}
    assert observed == {"wait": 2, "execution": 1, "total": 1}


def test_stats_are_kept_for_the_cluster_and_for_each_tenant(store):
    for job in ("x1", "y1", "x2", "y2", "y3"):
        store.accept(job, job[0])
    store.sweep()
    store.finish(store.claim(), "oom")
    store.finish(store.claim())
    store.claim(Slot())
    for whole_day, steps in ((False, 120), (True, 96)):
        figures = {scope: store.stats(scope, whole_day) for scope in ("", "x", "y")}
        assert {len(stats["steps"]) for stats in figures.values()} == {steps}
        assert {scope: [stats["queue_depth"], stats["running"],
                        *(total(stats["steps"], name) for name in ("ok:", "oom:", "depth"))]
                for scope, stats in figures.items()} == {
            "": [2, 1, 1, 1, 5], "x": [0, 1, 0, 1, 2], "y": [2, 0, 1, 0, 3]}
