"""A filtered page of /dashboard/jobs, from a short history and from a long one."""

import contextlib
import hashlib
import statistics
import uuid

from engines import NATIVE, engine_for
from harness.postgres import Postgres
from harness.wait import wait_for
from load import median_ms
from report import Report, number, ratios
from wire import Connection

FEW_ROWS = 10000

# One job a second, of 7 tenants in 3 languages. Only the oldest are the tenant "departed"'s or
# were cancelled, so that a plan which reads by time until the page is full reads everything.
FILL = """
INSERT INTO cee_jobs (id, version, created_at, started_at, finished_at, timeout_ms,
    memory_limit_mb, attempts, cpu_ns, tenant, language, status, verdict, summary, result, request)
SELECT md5(n::text)::uuid, 3, at, at, at, 5000, 128, 1, 20000000,
    CASE WHEN n <= 100 THEN 'departed' ELSE 'tenant' || n % 7 END,
    (ARRAY['python', 'c', 'bash'])[n % 3 + 1],
    CASE WHEN verdict IN ('timeout', 'cancelled') THEN 'failed' ELSE 'completed' END,
    verdict, result, result, '{{"language":"python","code":"print(42)"}}'
FROM generate_series(1, {rows}) AS n, LATERAL (SELECT
    now() - ({rows} - n) * interval '1 second' AS at,
    CASE WHEN n BETWEEN 101 AND 200 THEN 'cancelled'
        ELSE (ARRAY['ok', 'ok', 'ok', 'runtime_error', 'timeout'])[n % 5 + 1] END AS verdict
    ) AS job,
    convert_to(json_build_object('verdict', verdict, 'stdout', '42', 'stderr', '', 'exit_code', 0,
        'time_used', 20000000)::text, 'UTF8') AS result
"""
FILTERS = ("status=completed", "verdict=timeout", "language=c", "tenant=tenant3",
           "tenant=tenant3&language=c&verdict=timeout", "verdict=cancelled", "tenant=departed",
           "tenant=departed&verdict=timeout&language=bash", "language=c&before=MIDDLE")


def serve_history(stack: contextlib.ExitStack, rows: int) -> int:
    """Returns the port of an engine with that many rows."""
    postgres = stack.enter_context(Postgres())
    engine = stack.enter_context(engine_for(NATIVE, "python", "c", "bash",
                                            DATABASE_URL=postgres.url))
    wait_for(lambda: "writing the history" in engine.log(), "the tables")
    postgres.query(FILL.format(rows=rows))
    # As autovacuum would have done while the table grew.
    postgres.query("VACUUM ANALYZE")
    return int(engine.port)


def page_ms(port: int, rows: int, query: str) -> float:
    middle = uuid.UUID(hashlib.md5(str(rows // 2).encode()).hexdigest())
    path = "/dashboard/jobs?" + query.replace("MIDDLE", str(middle))
    api = Connection(port)
    assert api.json("GET", path), f"{path} is empty"
    with contextlib.closing(api):
        return median_ms(lambda: api.json("GET", path), 20)


def run(report: Report) -> None:
    many_rows = report.size(1000000, 50000)
    table, measured = [], []
    with contextlib.ExitStack() as stack:
        ports = {rows: serve_history(stack, rows) for rows in (FEW_ROWS, many_rows)}
        for query in FILTERS:
            few, many = zip(*([page_ms(port, rows, query) for rows, port in ports.items()]
                              for _ in range(report.size(5, 1))))
            table.append((f"`{query}`", *(number(statistics.median(ms)) for ms in (few, many))))
            measured.append(ratios(many, few))
    report.table("A page of history, in ms",
                 ("Filter", f"{FEW_ROWS:,} rows", f"{many_rows:,} rows"), table)
    report.target(f"A filtered page of {many_rows:,} rows against {FEW_ROWS:,}, at worst",
                  max(measured, key=statistics.median), at_most=2)
