"""Calls the store's Lua scripts on a bare Redis. Only this file knows their arguments' order."""

import functools
import json
from dataclasses import dataclass
from typing import Any

from harness.engine import cee

HOUR_MS = 3600 * 1000
# Every script's first arguments. No lease and no lifetime runs out unless a test shortens it.
SETTINGS = {"max_attempts": 3, "lease_ms": HOUR_MS, "result_ttl": 3600, "job_ttl": 86400,
            "max_wait": 3600, "max_stored": 2**30, "history": 0, "disk_free": "",
            "disk_reserve": ""}
# With this interval no sweep is late, so none gives the leases more time.
NEVER_LATE_MS = 10**15
SNAPSHOT = """
local READ = { string = { 'GET' }, hash = { 'HGETALL' }, set = { 'SMEMBERS' },
    list = { 'LRANGE', 0, -1 }, zset = { 'ZRANGE', 0, -1, 'WITHSCORES' } }
local keys = {}
for _, key in ipairs(redis.call('KEYS', '*')) do
    local kind = redis.call('TYPE', key).ok
    keys[key] = { kind, redis.call(READ[kind][1], key, unpack(READ[kind], 2)) }
end
return cjson.encode(keys)
"""


@functools.cache
def shipped_scripts():
    """The text of each script, as the program sends it."""
    return {name: cee("tables", "script", name).stdout
            for name in cee("tables", "scripts").stdout.split()}


def pairs(flat):
    return dict(zip(flat[::2], flat[1::2]))


def flatten(mapping):
    return [item for pair in mapping.items() for item in pair]


@dataclass(frozen=True)
class Slot:
    worker: str = "worker"
    index: int = 0
    pid: int = 100


@dataclass(frozen=True)
class Claim:
    id: str
    lease: str
    run: int
    slot: Slot
    tenant: str = ""
    spec: str = ""
    # In place of a spec: the request, and the limits that it was accepted with.
    request: str = ""
    timeout_ms: str = ""
    memory_mb: str = ""


@dataclass(frozen=True)
class Try:
    """One try at a callback."""
    id: str
    tenant: str
    receiver: str
    url: str
    form: str
    number: int
    units: int
    secrets: list


class Store:
    """A method for each script. Any of them takes the names in SETTINGS, for that call alone."""

    def __init__(self, redis, scripts=None, **settings):
        self.redis = redis
        self.scripts = {name: redis.register_script(text)
                        for name, text in (scripts or shipped_scripts()).items()}
        self.settings = SETTINGS | settings
        # The id of the blob store that this host sees.
        self.blob_store = "store"

    def run(self, name, *args, **settings):
        assert settings.keys() <= SETTINGS.keys(), settings
        return self.scripts[name](args=[*(self.settings | settings).values(), *args])

    def stored_bytes(self):
        return self.metrics()["gauges"]["stored"]

    def offer(self, job, tenant="tenant", language="c", *, features=(), memory_mb=128,
              compile_memory_mb=0, live=0, warnings="", spec="spec", request="{}", idempotency="",
              digest="", blobs=(), problem="", version=0, retry_of="", api="", receiver="",
              needs_tenant_secret=False):
        """One job's part of a batch. Without an id, it is a place that the front end refused."""
        if not job:
            return [job, idempotency, digest]
        return [job, idempotency, digest, tenant, language, ",".join(features), memory_mb,
                max(memory_mb, compile_memory_mb), 5000, memory_mb, live, warnings, spec, request,
                *self.pins(blobs), problem, version, retry_of, api,
                receiver and f"http://{receiver}/", receiver, "cee", int(needs_tenant_secret)]

    def accept_batch(self, offers, *, max_depth=10000, min_replicas=0, key="", key_digest="",
                     rate=("", 0), **settings):
        """Gives the rate's remainder and wait, and the admissions."""
        return self.run("accept", max_depth, min_replicas, key, key_digest, *rate,
                        *(arg for offer in offers for arg in offer), **settings)

    def accept(self, *args, **options):
        of_batch = {name: options.pop(name) for name in ("max_depth", "min_replicas", *SETTINGS)
                    if name in options}
        return self.accept_batch([self.offer(*args, **options)], **of_batch)[1][0]

    def pins(self, blobs):
        return self.blob_store if blobs else "", "".join(blobs)

    def withdraw(self, *jobs, **settings):
        return self.run("withdraw", *jobs, **settings)

    def heartbeat(self, worker="worker", languages=("c",), *, features=(), memory_mb=1024,
                  ready=True, slots=1, spare_slots=0, lifetime_ms=HOUR_MS, pool_hits=0,
                  pool_misses=0, **settings):
        description = json.dumps({"id": worker, "ready": ready, "slots": slots})
        return self.run("heartbeat", worker, worker, lifetime_ms, slots,
                        " ".join(languages) if ready else "", ",".join(features), memory_mb,
                        json.dumps(dict.fromkeys(languages, "1.0")), description, pool_hits,
                        pool_misses, spare_slots, **settings)

    def retire(self, worker="worker"):
        return self.run("retire", worker)

    def workers(self):
        """Each live worker's number of busy slots, and the announcements."""
        workers, announcements, *_ = self.run("workers")
        return ({json.loads(description)["id"]: busy for description, busy, *_ in workers},
                [json.loads(announcement) for announcement in announcements])

    def read_claim(self, reply, slot):
        return Claim(*reply[1:4], slot, *reply[4:]) if len(reply) > 1 else None

    def claim(self, slot=Slot(), **settings):
        return self.read_claim(self.run("claim", slot.worker, slot.index, slot.pid, **settings),
                               slot)

    def renew(self, claim, events=(), already_sent=0, cpu_ns=0, **settings):
        return self.run("renew", claim.id, claim.lease, already_sent,
                        "".join(f"{event}\n" for event in events), cpu_ns, **settings)

    def finish(self, claim, verdict="ok", *, result="{}", brief="", error="", cpu_ns=1000,
               wants_next=False, **settings):
        """Gives the lease's state, and the slot's next claim."""
        status = "failed" if verdict in ("timeout", "oom", "cancelled") else "completed"
        slot = claim.slot
        reply = self.run("finish", claim.id, claim.lease, slot.worker, slot.index, slot.pid,
                         int(wants_next), status, verdict, error, cpu_ns, brief, result, **settings)
        return reply[0], self.read_claim(reply[1], slot) if len(reply) > 1 else None

    def input(self, job, text, offset=-1, closes=False, viewer="", max_held=2**20, **settings):
        """Gives the outcome and the input's length; None if the viewer has no such job."""
        return self.run("input", job, viewer, offset, int(closes), max_held, text, **settings)

    def fetch_input(self, claim, fetched=0, taken=0, window=2**17, idle_ms=HOUR_MS):
        """Gives the text, whether it is the last, and whether the job is cancelled."""
        return self.run("fetch_input", claim.id, claim.lease, fetched, taken, window, idle_ms)

    def result_room(self, claim, **settings):
        return bool(self.run("result_room", claim.id, claim.lease, **settings))

    def release(self, claim, cause="", cpu_ns=0, **settings):
        return self.run("release", claim.id, claim.lease, cause, cpu_ns, **settings)

    def cancel(self, job, viewer="", **settings):
        """Whether the job had yet to end; None if the viewer has no such job."""
        reply = self.run("cancel", job, viewer, **settings)
        return reply and bool(reply[0])

    def sweep(self, interval_ms=NEVER_LATE_MS, continuing=True, **settings):
        """Gives whether there is more to do, and the new status of each job that it took back."""
        more, recovered = self.run("sweep", interval_ms, int(continuing), **settings)
        return bool(more), {job: status for job, _, status in recovered}

    def read_record(self, reply):
        return reply and pairs(reply[1]) | {"id": reply[0], "result": reply[2]}

    def record(self, job, viewer=""):
        return self.read_record(self.run("record", job, viewer))

    def records(self, jobs, viewer="", room=2**20):
        """Gives the room that is left, and the records. A result that was left out is None."""
        room, replies = self.run("records", viewer, room, *jobs)
        return room, [reply and self.read_record(reply) | ({"result": None} if reply[3:] else {})
                      for reply in replies]

    def request(self, job, viewer="", form="request"):
        return self.run("request", job, viewer, form)

    def progress(self, job, viewer="", after=0, max_bytes=2**20, wants_result=True):
        reply = self.run("progress", job, viewer, after, max_bytes, int(wants_result))
        return reply and dict(zip(("finished", "more", "events", "result", "warnings"), reply))

    def list(self, viewer="", before="", start="", limit=50, *, tenant="", status="", verdict="",
             language="", dead=""):
        """Gives the records, and the `start` of the next batch."""
        reply = self.run("list", viewer, before, start, limit, tenant, status, verdict, language,
                         dead)
        return reply and ([self.read_record(record) for record in reply[0]], reply[1])

    def page(self, api, offset, count):
        return self.run("page", api, offset, count)

    def delete(self, job, **settings):
        return self.run("delete", job, **settings)

    def purge(self, job):
        return self.run("purge", job)

    def disk(self, **settings):
        """Whether Redis's disk is too full for new jobs."""
        return bool(self.run("disk", **settings))

    def metrics(self):
        return dict(zip(("counters", "gauges", "bounds", "queued", "running", "stored", "excess"),
                        map(pairs, self.run("metrics"))))

    def stats(self, tenant="", whole_day=False):
        stats = pairs(self.run("stats", tenant, int(whole_day)))
        return stats | {"steps": {time: pairs(counts) for time, counts in stats["steps"]}}

    def usage(self, tenant="tenant", days=30):
        usage = pairs(self.run("usage", tenant, days))
        return usage | {"limits": pairs(usage["limits"]),
                        "days": {day: pairs(counts) for day, counts in usage["days"]}}

    def limits(self, tenant="tenant", **limits):
        return self.run("limits", tenant, *flatten(limits))

    def ratelimit(self, subject, limit):
        """Gives whether it is granted, how many remain, and the seconds until there is one more."""
        return self.run("ratelimit", subject, limit)

    def backlog_read(self, writer="writer", limit=100):
        reply = self.run("backlog_read", writer, limit)
        return reply and [self.read_record(record) | {"brief": brief, "request": request}
                          for record, brief, request in reply]

    def backlog_acknowledge(self, versions, **settings):
        return self.run("backlog_acknowledge", *flatten(versions), **settings)

    def callback_claim(self, held=(), timeout_ms=1000, **settings):
        """`held` has the tries that the sender has under way."""
        room = [part for each in held for part in (each.tenant, each.receiver, each.units)]
        return [Try(*each) for each in self.run("callback_claim", timeout_ms, *room, **settings)]

    def callback_settle(self, attempt, state, status=0, cause="", pause_ms=0, **settings):
        return self.run("callback_settle", attempt.id, attempt.number, state, status, cause,
                        pause_ms, **settings)

    def callback_secret(self, secret, tenant="tenant", overlap_seconds=3600):
        return bool(self.run("callback_secret", tenant, secret, overlap_seconds))

    def upload_begin(self, name, digest, size, tenant="tenant", max_store_mb=1024, disk=(),
                     **settings):
        """`name` is the object's, or "" to ask. `disk` is free, reserve, and shared with Redis."""
        return self.run("upload_begin", self.blob_store, tenant, digest, size, name, max_store_mb,
                        *disk, **settings)[0]

    def upload_renew(self, name):
        return bool(self.run("upload_renew", self.blob_store, name))

    def upload_end(self, name, digest, tenant="tenant", whole=True):
        return self.run("upload_end", self.blob_store, tenant, digest, name, int(whole))

    def blob_find(self, digest, tenant="tenant"):
        """Gives the blob's size, its object and whether it is damaged; or None."""
        [found] = self.run("blob_find", self.blob_store, tenant, digest)
        return (int(found[0]), found[1], bool(found[2])) if found else None

    def blob_delete(self, digest, tenant="tenant"):
        return self.run("blob_delete", self.blob_store, tenant, digest)[0]

    def blob_checked(self, name, digest, sound, tenant="tenant"):
        return self.run("blob_checked", self.blob_store, tenant, digest, name, int(sound))

    def blob_name(self, name, digest, tenant="tenant", max_count=100, lifetime_seconds=86400):
        return self.run("blob_name", tenant, name, digest, max_count, lifetime_seconds)

    def blob_collect(self, lifetime_seconds=86400, removed=()):
        """Gives the objects that are to be removed."""
        return self.run("blob_collect", self.blob_store, lifetime_seconds, *removed)[1]

    def move_begin(self, name, max_store_mb=1024, disk=()):
        """Gives the key whose value is to be written as the object `name`."""
        return self.run("move_begin", self.blob_store, name, max_store_mb, *disk)

    def move_end(self, name, key, digest="digest"):
        return bool(self.run("move_end", self.blob_store, name, key, digest))

    def problem_put(self, name, document="{}", blobs=(), tenant="tenant", max_problems=100,
                    **settings):
        outcome, number, *missing = self.run("problem_put", tenant, name, document, max_problems,
                                             *self.pins(blobs), **settings)
        return outcome, int(number), *missing

    def problem_get(self, name, tenant="tenant"):
        """Gives the version and the document, or None."""
        reply = self.run("problem_get", tenant, name, 0)
        return reply and (int(reply[1]), reply[5])

    def problem_list(self, tenant="tenant"):
        return {name: int(version) for name, version, *_ in self.run("problem_list", tenant)}

    def problem_delete(self, name, tenant="tenant"):
        return bool(self.run("problem_delete", tenant, name))

    def let_upload_stall(self, name):
        self.redis.zadd(f"cee:blobs:{self.blob_store}:uploads", {name: 0}, xx=True)

    def let_lease_run_out(self, claim):
        assert self.renew(claim, lease_ms=-1) != "lost"

    def let_lifetimes_run_out(self):
        """Does now what Redis and the sweeps would do once every lifetime has passed."""
        for key in self.redis.keys():
            if self.redis.pttl(key) > 0:
                self.redis.delete(key)
        for entry in self.redis.zrange("cee:expiry", 0, -1):
            self.redis.zadd("cee:expiry", {entry: 0})
        while self.sweep()[0]:
            pass

    def snapshot(self) -> dict[str, Any]:
        """Every key and its value. A sorted set is a dict of scores, in order."""
        shapes = {"string": str, "hash": pairs, "set": set, "list": list,
                  "zset": lambda flat: {name: float(score) for name, score in pairs(flat).items()}}
        return {key: shapes[kind](value)
                for key, (kind, value) in json.loads(self.redis.eval(SNAPSHOT, 0)).items()}


class FirstReleaseStore(Store):
    """A host of release 0be0a1b, given that release's scripts. It knows no features or sizes."""

    def run(self, name, *args, **settings):
        known = [value for key, value in (self.settings | settings).items() if "disk" not in key]
        return self.scripts[name](args=[*known, *args])

    def accept(self, job, tenant="tenant", language="c", *, memory_mb=128, request="{}",
               **settings):
        return self.run("accept", job, tenant, language, 5000, memory_mb, 0, "", "", 10000, 0,
                        request, **settings)

    def heartbeat(self, worker="worker", languages=("c",)):
        description = json.dumps({"id": worker, "ready": True, "slots": 1})
        return self.run("heartbeat", worker, worker, HOUR_MS, 1, " ".join(languages),
                        json.dumps(dict.fromkeys(languages, "1.0")), description, 0, 0)

    def read_claim(self, reply, slot):
        return Claim(*reply[1:4], slot, request=reply[4]) if len(reply) > 1 else None

    def backlog_acknowledge(self, versions, **settings):
        return self.run("outbox_acknowledge", *flatten(versions), **settings)
