"""Two API hosts and two worker hosts, which share nothing but Redis."""

import contextlib

import pytest

from harness.api import OPERATOR_KEY
from harness.cluster import (BRIEF, add_worker, bash, jobs_total, logged, small, start_printing,
                             workers)
from harness.network import Host, Namespace
from harness.redis_servers import RedisServer
from harness.wait import wait_for

pytestmark = pytest.mark.slow


def test_hosts_in_separate_networks(start_engine):
    with contextlib.ExitStack() as stack:
        hub = stack.enter_context(Namespace())
        hosts = [stack.enter_context(Host(hub, number)) for number in range(4)]
        stack.enter_context(hub.entered())
        server = stack.enter_context(RedisServer("bind 0.0.0.0", password="shared"))

        def on(host):
            return {"prefix": host.prefix,
                    "REDIS_URL": f"redis://:shared@{host.hub_address}:{server.port}"}

        front, back = (start_engine(**small(
            APP_MODE="api", API_KEYS=OPERATOR_KEY, LISTEN_ADDRESS=host.address, host=host.address,
            **on(host))) for host in hosts[:2])
        fleet = {name: (host, add_worker(start_engine, front, name, **on(host)))
                 for name, host in zip(("left", "right"), hosts[2:])}
        for engine in (front, back, *(worker for _, worker in fleet.values())):
            stack.callback(engine.stop)

        events = list(back.events(bash(front, "sleep 0.5; echo across", live=True)))
        assert [event.data["text"] for event in events if event.name == "stdout"] == ["across\n"]
        assert events[-1].data["stdout"] == "across\n"

        job_id = start_printing(front, BRIEF)
        first = front.record(job_id)["worker_id"]
        host, worker = fleet[first]
        host.cut_off()
        result = back.result(job_id)
        record = front.record(job_id)
        assert record["worker_id"] != first and record["attempts"] == 2
        events = list(front.events(job_id))

        host.reconnect()
        wait_for(lambda: logged(worker, "this result is dropped"), worker.log)
        assert back.record(job_id) == record and record["result"] == result
        assert list(back.events(job_id)) == events
        wait_for(lambda: set(workers(back)) == set(fleet), "both workers")
        assert jobs_total(front) == jobs_total(back) == 2
