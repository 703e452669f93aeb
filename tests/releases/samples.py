"""
Loads what a release stored. Each folder here is one release's; its make.py lists the files.

Keys expire, jobs grow too old to run, and usage is by day. So every time in the data, and in the
answers that go with it, is moved forward until the samples are at most 15 minutes old.
"""

import contextlib
import datetime
import hashlib
import json
import re
import shutil
import subprocess
import time
from pathlib import Path

from harness.postgres import program
from harness.redis_servers import RedisServer

SECOND, DAY = 10**6, 86400 * 10**6
# The dashboard's series have steps of 30 and 900 s, and a move must keep a job in its step.
LONGEST_STEP = 900 * SECOND


class Samples:
    def __init__(self, release):
        self.folder = Path(__file__).resolve().parent / release
        facts = self.read("facts.json")
        self.keys, self.jobs = facts["keys"], facts["jobs"]
        self.lifetimes_ms = facts["lifetimes_ms"]
        self.made = facts["time_us"]
        now = time.time_ns() // 1000
        self.shift = (now - self.made) // LONGEST_STEP * LONGEST_STEP
        self.shift_days = now // DAY - self.made // DAY

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def scripts(self):
        """The text of each Lua script, as the release sends it."""
        texts = {}
        for name, script in self.read("scripts.json").items():
            text = b"".join((self.folder / "lua" / f"{part}.lua").read_bytes()
                            for part in script["parts"])
            assert hashlib.sha1(text).hexdigest() == script["sha1"], f"{name} has been edited"
            texts[name] = text.decode()
        return texts

    def answers(self, stores):
        """Gives each caller, question and answer, for a host that has those stores."""
        for line in (self.folder / "answers.jsonl").read_text().splitlines():
            entry = json.loads(self._move_printed_times(line))
            if stores in entry["stores"]:
                yield entry["caller"], entry["question"], entry["answer"]

    def _move_printed_times(self, text):
        def moved(printed, **change):
            return datetime.datetime.fromisoformat(printed) + datetime.timedelta(**change)
        text = re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d",
                      lambda match: moved(match[0], microseconds=self.shift).isoformat(), text)
        text = re.sub(r'(?<=date":")\d{4}-\d\d-\d\d',
                      lambda match: str(moved(match[0], days=self.shift_days).date()), text)
        return re.sub(r'(?<="time":)\d+',
                      lambda match: str(int(match[0]) + self.shift // SECOND), text)

    def _move_microseconds(self, text):
        def moved(match):
            is_time = abs(int(match[0]) - self.made) < 2 * DAY
            return str(int(match[0]) + self.shift) if is_time else match[0]
        return re.sub(r"\b\d{16}\b", moved, text)

    def _moved_name(self, key):
        parts = key.split(":")
        if parts[1] == "usage":
            parts[2] = str(int(parts[2]) + self.shift_days)
        elif parts[1] == "stats":
            parts[3] = str(int(parts[3]) + self.shift // SECOND)
        return ":".join(parts)

    def _move_redis_times(self, client):
        for key in client.keys():
            kind = client.type(key)
            if kind == "hash":
                client.hset(key, mapping={field: self._move_microseconds(value)
                                          for field, value in client.hgetall(key).items()})
            elif kind == "zset":
                client.zadd(key, {member: self._move_microseconds(str(int(score))) for member, score
                                  in client.zrange(key, 0, -1, withscores=True)})
            elif key.startswith("cee:rate:"):
                for index, value in enumerate(client.lrange(key, 0, -1)):
                    client.lset(key, index, self._move_microseconds(value))
        for key, left_ms in self.lifetimes_ms.items():
            client.pexpire(key, left_ms)
        # The latest first, so that no key takes the name of one that has yet to move.
        for key in sorted(client.keys("cee:usage:*") + client.keys("cee:stats:*"),
                          reverse=self.shift >= 0):
            client.rename(key, self._moved_name(key))

    @contextlib.contextmanager
    def redis(self):
        server = RedisServer()
        shutil.copyfile(self.folder / "redis.rdb", server.folder / "dump.rdb")
        with server:
            self._move_redis_times(server.client())
            yield server

    def load_history(self, postgres, url):
        subprocess.run([program("psql"), "-Xq", "-v", "ON_ERROR_STOP=1", "-d", url,
                        "-f", self.folder / "postgres.sql"], check=True, stdout=subprocess.DEVNULL)
        times = ", ".join(f"{column} = {column} + interval '{self.shift // SECOND} seconds'"
                          for column in ("created_at", "started_at", "finished_at"))
        postgres.query(f"UPDATE cee_jobs SET version = version + {self.shift}, {times}", url)
