"""
A model of blobs, problems and the jobs that pin them. A run interleaves the steps of uploads,
deletions, collections and jobs at random, as many hosts would, and after each step checks that
every blob in use still has its object.
"""

import random
from collections import Counter
from dataclasses import dataclass

from harness.store import Slot

TENANTS = ("a", "b:c")
SIZES = {letter * 64: size for letter, size in zip("0123", (0, 5000, 400_000, 700_000))}
QUOTA_BYTES = 2**20
# A blob counts in whole blocks.
BLOCK_BYTES = 4096


def cost(digest):
    return max(-(-SIZES[digest] // BLOCK_BYTES), 1) * BLOCK_BYTES


@dataclass
class Upload:
    name: str
    tenant: str
    digest: str
    stalled: bool = False
    # False once it has ended, or was taken for abandoned.
    reserved: bool = True


@dataclass
class Job:
    tenant: str
    # Its own and its problem's.
    blobs: set
    claim: object = None
    dead: bool = False


class BlobModel:
    def __init__(self, store, seed):
        self.store, self.random = store, random.Random(seed)
        store.settings["max_attempts"] = 1
        store.heartbeat(features=("blobs=store",))
        for tenant in TENANTS:
            store.limits(tenant, max_blob_store_mb=1)
        # The objects that the store holds, and those that a collector has yet to remove.
        self.objects, self.doomed = set(), []
        # By (tenant, digest): each blob's object. By (tenant, name): each version and its blobs.
        self.blobs, self.damaged, self.problems = {}, set(), {}
        self.uploads, self.jobs, self.versions_read, self.calls = [], {}, [], []
        self.happened = Counter()

    def run(self, steps):
        weights = {self.begin: 8, self.end: 9, self.stall: 1, self.delete: 3, self.expire: 1,
                   self.remove: 2, self.damage: 0.5, self.put_problem: 2, self.delete_problem: 3,
                   self.accept: 5, self.claim: 5, self.end_job: 4, self.retry: 3}
        for call in self.random.choices(list(weights), list(weights.values()), k=steps):
            self.calls.append(call.__name__)
            call()
            self.check()
        self.drain()

    def drain(self):
        for tenant, name in self.problems:
            self.store.problem_delete(name, tenant)
        for name, job in self.jobs.items():
            self.store.cancel(name)
            if job.claim:
                self.store.release(job.claim)
        for upload in self.uploads:
            self.store.let_upload_stall(upload.name)
        self.store.let_lifetimes_run_out()
        trash = self.store.blob_collect(0)
        self.store.blob_collect(0, trash)
        assert self.objects - set(trash) - set(self.doomed) == set(), "every object is removed"
        keys = self.store.snapshot()
        assert [key for key in keys if key.split(":")[1] in (
            "blob", "blobs", "problem", "problems", "pins", "holders")] == [], "nothing is left"
        assert keys["cee:stored"] == "0", "nothing is left"

    def in_use(self):
        return ({(job.tenant, digest) for job in self.jobs.values() for digest in job.blobs}
                | {(tenant, digest) for (tenant, _), (_, blobs) in self.problems.items()
                   for digest in blobs})

    def held_bytes(self, tenant):
        return (sum(cost(digest) for owner, digest in self.blobs if owner == tenant)
                + sum(cost(each.digest) for each in self.uploads
                      if each.reserved and each.tenant == tenant))

    def holds(self, blob):
        return blob in self.blobs and blob not in self.damaged

    def pick_blob(self):
        return self.random.choice(TENANTS), self.random.choice(list(SIZES))

    def pick_blobs(self, tenant):
        """Gives some digests, most often of blobs that are held, and those that are missing."""
        digests = [each for each in SIZES
                   if self.random.random() < (0.5 if self.holds((tenant, each)) else 0.04)]
        return digests, [each for each in digests if not self.holds((tenant, each))]

    def drop_stalled(self):
        for upload in self.uploads:
            self.happened["abandoned"] += upload.stalled and upload.reserved
            upload.reserved &= not upload.stalled

    def drop(self, blob):
        del self.blobs[blob]
        self.damaged.discard(blob)

    # The calls.

    def begin(self):
        tenant, digest = blob = self.pick_blob()
        upload = Upload(f"object{len(self.calls)}", tenant, digest)
        expected = "held"
        if not self.holds(blob):
            self.drop_stalled()
            growth = 0 if blob in self.damaged else cost(digest)
            fits = self.held_bytes(tenant) + growth <= QUOTA_BYTES
            expected = "admitted" if fits else "quota_blobs"
        assert self.store.upload_begin(upload.name, digest, SIZES[digest], tenant) == expected, \
            "the admission"
        self.happened[expected] += 1
        if expected == "admitted":
            self.uploads.append(upload)

    def end(self):
        """Also of an upload that has ended before, as when the answer was lost."""
        if not self.uploads:
            return
        upload = self.random.choice(self.uploads[-3:])
        blob, whole = (upload.tenant, upload.digest), self.random.random() < 0.85
        if self.blobs.get(blob) == upload.name:
            expected = "stored"
        else:
            # However late, the bytes arrive in the store.
            self.objects.add(upload.name)
            expected = ("held" if self.holds(blob)
                        else "stored" if whole and upload.reserved else "dropped")
            if expected == "stored":
                self.happened["mended"] += blob in self.damaged
                self.damaged.discard(blob)
                self.blobs[blob] = upload.name
        assert self.store.upload_end(upload.name, upload.digest, upload.tenant,
                                     whole) == expected, "the upload's end"
        upload.reserved = False
        self.happened[expected] += 1

    def stall(self):
        for upload in self.uploads[-2:]:
            upload.stalled = self.random.random() < 0.7
            if upload.stalled:
                self.store.let_upload_stall(upload.name)
            else:
                assert self.store.upload_renew(upload.name) == upload.reserved, "renewed"

    def delete(self):
        tenant, digest = blob = self.pick_blob()
        expected = ("missing" if blob not in self.blobs
                    else "in_use" if blob in self.in_use() else "deleted")
        assert self.store.blob_delete(digest, tenant) == expected, "the deletion"
        self.happened[expected] += 1
        if expected == "deleted":
            self.drop(blob)

    def expire(self):
        lifetime = self.random.choice((0, 86400))
        self.doomed += self.store.blob_collect(lifetime)
        self.drop_stalled()
        for blob in set() if lifetime else self.blobs.keys() - self.in_use():
            self.drop(blob)
            self.happened["expired"] += 1

    def remove(self):
        """A collector acts, at last, on what it was told some time ago."""
        removed, self.doomed = self.doomed, []
        self.objects -= set(removed)
        self.doomed += self.store.blob_collect(removed=removed)
        self.drop_stalled()

    def damage(self):
        if self.uploads:
            upload = self.random.choice(self.uploads)
            blob = upload.tenant, upload.digest
            self.store.blob_checked(upload.name, upload.digest, False, upload.tenant)
            if self.blobs.get(blob) == upload.name:
                self.damaged.add(blob)

    def put_problem(self):
        tenant, name = key = self.random.choice(TENANTS), self.random.choice("pq")
        digests, missing = self.pick_blobs(tenant)
        outcome, version, *rest = self.store.problem_put(name, str(len(self.calls)), digests,
                                                         tenant)
        if missing:
            assert (outcome, rest) == ("missing_blobs", [missing]), "the problem's blobs"
            return
        assert outcome == ("replaced" if key in self.problems else "created"), "the problem"
        assert (tenant, name, version) not in self.versions_read, "a version is used once"
        self.problems[key] = version, set(digests)
        self.versions_read.append((tenant, name, version))
        self.happened[outcome] += 1

    def delete_problem(self):
        tenant, name = key = self.random.choice(TENANTS), self.random.choice("pq")
        assert self.store.problem_delete(name, tenant) == (key in self.problems), "the problem"
        self.problems.pop(key, None)

    def accept(self):
        tenant, problem, version = self.random.choice(
            [(self.random.choice(TENANTS), "", 0), *self.versions_read[-3:]])
        digests, missing = self.pick_blobs(tenant)
        current, inherited = self.problems.get((tenant, problem), (0, set()))
        name = f"job{len(self.calls)}"
        answer = self.store.accept(name, tenant, blobs=digests, problem=problem, version=version)
        expected = (["problem_changed", 0, 0] if version != current
                    else ["missing_blobs", 0, 0, missing] if missing
                    else ["accepted", name, "queued"])
        assert answer == expected, "the job's admission"
        self.happened[answer[0]] += 1
        if answer[0] == "accepted":
            self.jobs[name] = Job(tenant, set(digests) | inherited)

    def claim(self):
        claim = self.store.claim(Slot(index=len(self.calls)))
        if claim:
            assert claim.tenant == self.jobs[claim.id].tenant, "the claim's tenant"
            self.jobs[claim.id].claim = claim

    def end_job(self):
        if not self.jobs:
            return
        name = self.random.choice(list(self.jobs)[:3])
        job, either = self.jobs[name], self.random.random() < 0.5
        if job.dead:
            self.store.purge(name)
        elif not job.claim:
            (self.store.withdraw if either else self.store.cancel)(name)
        elif either:
            self.store.finish(job.claim)
        else:
            self.store.release(job.claim, "a cause")
            job.dead = True
            return
        del self.jobs[name]

    def retry(self):
        for name, job in list(self.jobs.items()):
            if job.dead:
                again = f"{name}-again"
                assert self.store.accept(again, job.tenant, retry_of=name)[0] == "accepted", "retry"
                self.store.purge(name)
                self.jobs[again] = Job(job.tenant, self.jobs.pop(name).blobs)
                self.happened["retried"] += 1

    def check(self):
        keys = self.store.snapshot()
        index = {tuple(key.split(":", 4)[:2:-1]): entry for key, entry in keys.items()
                 if key.startswith("cee:blob:")}
        for blob in self.in_use():
            assert index.get(blob, {}).get("object") in self.objects - set(self.doomed), \
                "a blob in use is there"
        assert {blob: entry.get("object") for blob, entry in index.items()} == self.blobs, \
            "the index"
        assert set(self.blobs.values()) <= self.objects - set(self.doomed), "the objects"
        assert {tuple(name.split(":", 1)[::-1]) for name in keys.get("cee:blobs:store:unused", ())
                } == self.blobs.keys() - self.in_use(), "a blob in use cannot expire"
        held = {tenant: int(figure)
                for tenant, figure in keys.get("cee:blobs:store:holders", {}).items()}
        assert held == +Counter({each: self.held_bytes(each) for each in TENANTS}), "held bytes"
        assert int(keys.get("cee:blobs:store:totals", {}).get("bytes", 0)) == sum(held.values()), \
            "held bytes"
