"""What parked streams cost, and whether a reader that never reads delays the others."""

import json
import socket
import statistics
import time

from engines import NATIVE, engine_for, hold_queue
from harness.engine import Engine
from load import latencies_ms
from programs import ANSWER, program
from report import Report
from ways import through
from wire import Connection

STALLED_READERS = 20
# Far more than the sockets on the way can hold.
LARGE_RESULT = {"language": "bash", "code": "head -c 8000000 /dev/zero >big", "output_files": ["*"]}


def stream_pool_bytes(engine: Engine) -> int:
    pool = engine.processes("cee-stream")
    assert pool
    return sum(process.memory_info().rss for process in pool)


def parked_kb(count: int) -> float:
    """Each stream waits for a job of its own."""
    with engine_for(NATIVE, "bash", MAX_WORKERS=1) as engine:
        engine.run(**program("bash").request)
        holder = hold_queue(engine)
        api = Connection(engine.port)
        request = program("bash").request
        job_ids = [api.json("POST", "/submit", request)["id"] for _ in range(count)]
        before = stream_pool_bytes(engine)
        readers = []
        for job_id in job_ids:
            readers.append(Connection(engine.port))
            readers[-1].send("GET", f"/result/{job_id}")
            assert readers[-1].head()[0] == 200 and b"subscribed" in readers[-1].chunk()
        grown = stream_pool_bytes(engine) - before

        engine.delete(f"/jobs/{holder}")
        for job_id, reader in zip(job_ids, readers):
            result = json.loads(b"".join(iter(reader.chunk, b"")).rpartition(b"data:")[2])
            assert (result["id"], result["stdout"]) == (job_id, ANSWER.decode())
            reader.close()
        return grown / count / 1000


def stall(engine: Engine, job_id: str) -> Connection:
    reader = Connection(engine.port)
    reader.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    reader.send("GET", f"/result/{job_id}")
    return reader


def stalled_ratios(report: Report) -> list[float]:
    with engine_for(NATIVE, "bash") as engine:
        way = through(engine, program("bash"))
        large = engine.run(**LARGE_RESULT)["id"]
        measured = []
        for _ in range(report.size(3, 1)):
            alone = statistics.median(latencies_ms(way, 30, 0.02))
            readers = [stall(engine, large) for _ in range(STALLED_READERS)]
            time.sleep(2)
            measured.append(statistics.median(latencies_ms(way, 30, 0.02)) / alone)
            for reader in readers:
                reader.close()
        return measured


def run(report: Report) -> None:
    count = report.size(10000, 500)
    report.target(f"Stream pool memory for each of {count:,} parked streams", [parked_kb(count)],
                  at_most=16, unit="KB")
    report.target(f"Latency beside {STALLED_READERS} readers that never read, against none",
                  stalled_ratios(report), at_most=1.2)
