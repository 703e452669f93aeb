"""
A model of the queue: plain Python that says what each call must do. A run makes random calls of
the Lua scripts, and after each one holds the answer and Redis's keys against the model.
"""

import random
from collections import Counter
from dataclasses import dataclass, field
from typing import Optional

from redis import ResponseError

from harness.store import Claim, Slot, Store

MAX_ATTEMPTS = 2
MAX_RUNNING = {"a": 0, "b": 1, "c:d": 2}
SLOTS_PER_WORKER = 2
# accept.lua's allowance for a job's record and index entries.
OVERHEAD_BYTES = 2048
RESULT_ALLOWANCE_BYTES = 1024
RESULT, EVENT = "a result", "an event"
# These do not grow with the number of jobs.
LASTING = {"metrics", "stored", "sweep", "tenants", "tenant", "languages", "workers", "worker",
           "announcers", "announcements", "announced_memory", "largest_worker", "wake"}


@dataclass
class Worker:
    languages: tuple
    features: tuple
    memory_mb: float
    host: Optional[Store] = None


WORKERS = {
    "small": Worker(("c", "cpp"), ("spec", "limits"), 128),
    "medium": Worker(("c",), ("spec",), 512),
    "large": Worker(("cpp", "c"), ("limits", "spec", "spec2"), 2048),
}


@dataclass
class Job:
    id: str
    tenant: str
    language: str
    features: tuple
    memory_mb: int
    spec: str
    request: str
    state: str = "queued"
    verdict: Optional[str] = None
    attempts: int = 0
    runs: int = 0
    # While it runs, and also after it has been finished under that claim.
    claim: Optional[Claim] = None
    lease_is_due: bool = False
    cancelled: bool = False
    dead: bool = False
    keeps_spec: bool = True
    keeps_allowance: bool = True
    events: list = field(default_factory=list)


class QueueModel:
    """With `released`, a FirstReleaseStore, hosts of that release take part too."""

    def __init__(self, store, seed, released=None):
        self.store, self.released, self.random = store, released, random.Random(seed)
        self.hosts = [store, released] if released else [store]
        self.jobs, self.claims, self.calls = {}, [], []
        # When each tenant with waiting jobs began to wait for its turn, as a number of calls.
        self.turns = {}
        self.happened = Counter()
        self.workers = {name: Worker(each.languages, each.features, each.memory_mb, store)
                        for name, each in WORKERS.items()}
        for name, worker in self.workers.items():
            store.heartbeat(name, worker.languages, features=worker.features,
                            memory_mb=worker.memory_mb)
        if released:
            self.workers["released"] = Worker(("c", "cpp"), (), float("inf"), released)
            released.heartbeat("released", ("c", "cpp"))
        for host in self.hosts:
            host.settings["max_attempts"] = MAX_ATTEMPTS
        for tenant, limit in MAX_RUNNING.items():
            store.limits(tenant, max_running=limit)
        self.keys = store.snapshot()

    def run(self, steps):
        weights = {self.accept: 7, self.claim: 8, self.renew: 2, self.finish: 4, self.release: 2,
                   self.cancel: 2, self.expire: 2, self.sweep: 2, self.withdraw: 0.5,
                   self.sweep_overdue: 0.1}
        with self.store.redis.pubsub() as channel:
            channel.psubscribe("result:*")
            assert channel.get_message(timeout=60)
            for call in self.random.choices(list(weights), list(weights.values()), k=steps):
                self.step(call)
            self.drain()
            self.store.redis.publish("result:last", "")
            published = iter(lambda: channel.get_message(timeout=60)["channel"], "result:last")
            assert sorted(published) == sorted(f"result:{job}" for job in self.jobs), "ends once"
        self.store.let_lifetimes_run_out()
        keys = self.store.snapshot()
        assert [key for key in keys if key.split(":")[1] not in LASTING] == [], "nothing is left"
        assert keys["cee:stored"] == "0", "stored bytes"

    def step(self, call, *args):
        self.calls.append(call.__name__)
        call(*args)
        self.keys = self.store.snapshot()
        self.check_jobs()
        self.check_lanes()
        self.check_indexes()
        self.check_counters()

    def drain(self):
        while open_jobs := self.in_state("running") + self.in_state("queued"):
            if open_jobs[0].state == "running":
                self.step(self.finish, open_jobs[0].claim)
            else:
                self.step(self.claim, Slot("large"))
        # This also clears the lanes of jobs that a released host cancelled.
        self.step(self.claim, Slot("large"))

    # What a change does to the model.

    def in_state(self, state, tenant=None):
        """Oldest first."""
        return [job for job in self.jobs.values()
                if job.state == state and tenant in (None, job.tenant)]

    def move(self, job, state):
        job.state = state
        if self.in_state("queued", job.tenant):
            self.turns.setdefault(job.tenant, len(self.calls))
        else:
            self.turns.pop(job.tenant, None)

    def end(self, job, verdict, host):
        # A released host knows nothing of specs, so it leaves one to expire.
        job.verdict, job.keeps_spec = verdict, job.dead or host is self.released
        job.keeps_allowance = host is self.released
        self.move(job, "ended")
        self.happened["dead letter" if job.dead else verdict] += 1

    def take_back(self, job, uses_attempt, host):
        job.claim = None
        job.attempts -= not uses_attempt
        if job.cancelled:
            self.end(job, "cancelled", host)
        elif uses_attempt and job.attempts >= MAX_ATTEMPTS:
            job.dead = True
            self.end(job, "internal_error", host)
        else:
            self.move(job, "queued")
            self.happened["queued again"] += 1

    def fits(self, job, worker):
        if worker.host is self.released and "lane" in self.keys[f"cee:job:{job.id}"]:
            return False
        return (job.language in worker.languages and set(job.features) <= set(worker.features)
                and job.memory_mb <= worker.memory_mb)

    def would_crowd_memory(self, job, name):
        held = [other for other in self.in_state("running") if other.claim.slot.worker == name]
        taken_mb = sum(each.memory_mb for each in [job, *held])
        crowds = (any(other.tenant == job.tenant for other in held)
                  and taken_mb > self.workers[name].memory_mb * 0.75)
        self.happened["memory left for others"] += crowds
        return crowds

    def check_claim(self, slot, claim):
        worker = self.workers[slot.worker]
        for job in self.in_state("running"):
            if (job.claim.slot.worker, job.claim.slot.index) == (slot.worker, slot.index):
                self.take_back(job, job.claim.slot.pid != slot.pid, worker.host)
        oldest = []
        for tenant in sorted(self.turns, key=lambda name: (len(self.in_state("running", name)),
                                                           self.turns[name], name)):
            if 0 < MAX_RUNNING[tenant] <= len(self.in_state("running", tenant)):
                self.happened["max_running"] += 1
                continue
            fitting = [job for job in self.in_state("queued", tenant) if self.fits(job, worker)]
            if fitting and not self.would_crowd_memory(fitting[0], slot.worker):
                oldest.append(fitting[0].id)
        # A tenant keeps its turn through a released host's cancel, which the model does not follow.
        allowed = oldest if self.released else oldest[:1]
        assert (claim and claim.id) in (allowed or [None]), "the claimed job"
        if not claim:
            return
        job = self.jobs[claim.id]
        job.claim, job.lease_is_due = claim, False
        job.attempts, job.runs = job.attempts + 1, job.runs + 1
        del self.turns[job.tenant]
        self.move(job, "running")
        self.claims.append(claim)
        self.happened[f"claim by {slot.worker}"] += 1
        has_spec = job.spec and worker.host is self.store
        assert (claim.run, claim.spec, claim.request) == (
            job.runs, *((job.spec, "") if has_spec else ("", job.request))), "the claim's content"

    def pick_claim(self):
        """Most often one that holds; else any that there has been."""
        held = [job.claim for job in self.in_state("running")]
        return self.random.choice(held if held and self.random.random() < 0.7 else self.claims)

    def holder(self, claim):
        """Gives the claim's job if the lease holds, and the host that made the claim."""
        job = self.jobs[claim.id]
        holds = job.state == "running" and job.claim == claim
        return job if holds else None, self.workers[claim.slot.worker].host

    def check_unchanged(self):
        self.happened["stale lease"] += 1
        assert self.store.snapshot() == self.keys, "a stale lease changes nothing"

    # The calls.

    def accept(self):
        choose, name = self.random.choice, f"job{len(self.calls)}"
        job = Job(name, choose(list(MAX_RUNNING)), choose(("c", "cpp")),
                  choose([(), (), ("spec",), ("spec", "limits"), ("spec2",)]),
                  choose((64, 128, 128, 129, 512, 2048)), f"spec of {name}", f"request of {name}")
        host = choose(self.hosts)
        if host is self.released:
            job.features, job.spec = (), ""
        extras = {"features": job.features, "spec": job.spec} if job.spec else {}
        assert host.accept(name, job.tenant, job.language, memory_mb=job.memory_mb,
                           request=job.request, **extras) == ["accepted", name, "queued"]
        self.jobs[name] = job
        self.move(job, "queued")

    def withdraw(self):
        if not self.jobs:
            return
        job = self.random.choice(list(self.jobs.values())[-3:])
        possible = job.state == "queued" and not job.runs
        host = self.store if job.spec else self.released
        assert host.withdraw(job.id) == possible, "withdrawn"
        if possible:
            self.move(job, "withdrawn")
            del self.jobs[job.id]

    def claim(self, slot=None):
        slot = slot or Slot(self.random.choice(list(self.workers)),
                            self.random.randrange(SLOTS_PER_WORKER), self.random.choice((1, 2)))
        self.check_claim(slot, self.workers[slot.worker].host.claim(slot))

    def renew(self):
        if not self.claims:
            return
        claim = self.pick_claim()
        job, host = self.holder(claim)
        sent = job.events.count(claim.lease) if job else 0
        state = host.renew(claim, [EVENT], already_sent=sent)
        assert state == ("lost" if not job else "cancelled" if job.cancelled else "held"), "renewed"
        if job:
            job.lease_is_due = False
            job.events.append(claim.lease)
        else:
            self.check_unchanged()

    def finish(self, claim=None):
        if not self.claims:
            return
        claim = claim or self.pick_claim()
        job, host = self.holder(claim)
        verdict = self.random.choice(("ok", "ok", "timeout", "wrong_answer"))
        wants_next = bool(job) and self.random.random() < 0.5
        state, following = host.finish(claim, verdict, result=RESULT, wants_next=wants_next)
        if not job:
            assert state == ("held" if self.jobs[claim.id].claim == claim else "lost"), "finished"
            self.check_unchanged()
            return
        if job.cancelled:
            assert (state, following) == ("cancelled", None), "finished"
            verdict = "cancelled"
            state, following = host.finish(claim, verdict, result=RESULT, wants_next=wants_next)
        assert state == "held", "finished"
        self.end(job, verdict, host)
        if wants_next:
            self.check_claim(claim.slot, following)

    def release(self):
        if not self.claims:
            return
        claim, cause = self.pick_claim(), self.random.choice(("", "a cause"))
        job, host = self.holder(claim)
        host.release(claim, cause)
        if job:
            self.take_back(job, bool(cause), host)
        else:
            self.check_unchanged()

    def cancel(self):
        if not self.jobs:
            return
        job = self.random.choice(list(self.jobs.values())[-10:])
        host = self.random.choice(self.hosts)
        assert host.cancel(job.id, job.tenant) == (job.state != "ended"), "cancelled"
        job.cancelled = True
        if job.state == "queued":
            self.end(job, "cancelled", host)

    def expire(self):
        for job in self.in_state("running"):
            if self.random.random() < 0.4:
                self.store.let_lease_run_out(job.claim)
                job.lease_is_due = True

    def sweep(self):
        host = self.random.choice(self.hosts)
        try:
            _, recovered = host.sweep()
        except ResponseError as error:
            assert host is self.released and "WRONGTYPE" in str(error), error
            assert self.store.snapshot() == self.keys, "a stopped sweep changes nothing"
            self.happened["stopped sweep"] += 1
            return
        due = [job for job in self.in_state("running") if job.lease_is_due]
        assert recovered.keys() == {job.id for job in due}, "the recovered jobs"
        for job in due:
            self.take_back(job, True, host)
            self.happened["recovered"] += 1

    def sweep_overdue(self):
        for job in self.in_state("running"):
            self.store.renew(job.claim)
            job.lease_is_due = False
        self.store.sweep(max_wait=0)
        for job in self.in_state("queued"):
            self.end(job, "internal_error", self.store)

    # What must hold after every call.

    def under(self, prefix):
        return {key.removeprefix(prefix): value for key, value in self.keys.items()
                if key.startswith(prefix)}

    @staticmethod
    def status(job):
        if job.state != "ended":
            return job.state
        return "completed" if job.verdict in ("ok", "wrong_answer") else "failed"

    def check_jobs(self):
        assert {name: (record["status"], record.get("verdict"), int(record["attempts"]))
                for name, record in self.under("cee:job:").items()} == {
            job.id: (self.status(job), job.verdict, job.attempts)
            for job in self.jobs.values()}, "the records"
        assert self.under("cee:result:").keys() == {
            job.id for job in self.in_state("ended")}, "the results"
        if not self.released:
            assert self.under("cee:spec:") == {
                job.id: job.spec for job in self.jobs.values() if job.keeps_spec}, "the specs"
        running = self.in_state("running")
        assert self.keys.get("cee:leases", {}).keys() == {job.id for job in running}, "the leases"
        assert {(worker, int(index)): job for worker, held in self.under("cee:held:").items()
                for index, job in held.items()} == {
            (job.claim.slot.worker, job.claim.slot.index): job.id
            for job in running}, "the slots' jobs"

    def check_lanes(self):
        waiting, heads = [], {}
        for name, queue in self.under("cee:queue:").items():
            lane, _, tenant = name.partition(":")
            heads.setdefault(tenant, {})[lane] = min(queue.values())
            for job, created in queue.items():
                record = self.keys.get(f"cee:job:{job}", {})
                # A released host's cancel leaves the job in a lane that it does not know.
                if self.released and "|" in lane and record.get("status") in (None, "failed"):
                    continue
                waiting.append(job)
                assert (lane, tenant, created) == (record.get("lane", record["language"]),
                                                   record["tenant"], int(record["created"])), "lane"
        assert sorted(waiting) == sorted(job.id for job in self.in_state("queued")), "the queues"
        assert self.under("cee:heads:") == heads, "the heads"
        assert self.keys.get("cee:turns", {}).keys() == heads.keys(), "the turns"

    def check_indexes(self):
        indexes = {}
        for job in self.jobs.values():
            names = ["all", f"tenant:{job.tenant}", f"language:{job.language}",
                     f"status:{self.status(job)}", f"verdict:{job.verdict}", *["dead"] * job.dead]
            for name in set(names) - {"status:completed", "verdict:ok", "verdict:None"}:
                indexes.setdefault(name, []).append(job.id)
        assert {name: list(index) for name, index in self.under("cee:index:").items()} == indexes, \
            "the indexes"

    def check_counters(self):
        for state in ("queued", "running"):
            counts = {name: int(count) for name, count in self.keys.get(f"cee:{state}", {}).items()}
            assert counts == Counter(job.tenant for job in self.in_state(state)), "the tallies"
        assert len(self.keys.get("cee:job_queue", ())) == len(self.in_state("queued")), "the depth"
        assert {name: int(count) for name, count in self.keys.get("cee:metrics", {}).items()
                if name.startswith("tenant_jobs:")} == Counter(
            f"tenant_jobs:{job.verdict}:{job.tenant}" for job in self.in_state("ended")), "metrics"
        # A result is kept twice: with the record, and under the key that other programs read.
        held = Counter()
        for job in self.jobs.values():
            held[job.tenant] += (
                OVERHEAD_BYTES + len(job.request) + len(job.spec) * job.keeps_spec
                + RESULT_ALLOWANCE_BYTES * bool(job.spec and job.keeps_allowance)
                + len(EVENT) * len(job.events) + 2 * len(self.keys.get(f"cee:result:{job.id}", "")))
        assert int(self.keys.get("cee:stored", 0)) == held.total(), "stored bytes"
        assert self.released or self.keys.get("cee:holders", {}) == held, "the tenants' bytes"
