-- The request comes only with a job's first delivery, and is kept from then on. A late writer
-- does not bring back a dead letter that was purged.
INSERT INTO cee_jobs AS job (
    id, version, created_at, started_at, finished_at, timeout_ms, memory_limit_mb, attempts,
    cpu_ns, tenant, language, status, verdict, worker_id, error, summary, result, request,
    warnings, callback, api, dead_letter)
SELECT $1::uuid, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19,
    $20, $21, $22
WHERE NOT EXISTS (SELECT FROM cee_withdrawn WHERE id = $1::uuid)
ON CONFLICT (id) DO UPDATE SET
    version = excluded.version,
    created_at = excluded.created_at,
    started_at = excluded.started_at,
    finished_at = excluded.finished_at,
    timeout_ms = excluded.timeout_ms,
    memory_limit_mb = excluded.memory_limit_mb,
    attempts = excluded.attempts,
    cpu_ns = excluded.cpu_ns,
    status = excluded.status,
    verdict = excluded.verdict,
    worker_id = excluded.worker_id,
    error = excluded.error,
    summary = excluded.summary,
    result = excluded.result,
    callback = excluded.callback,
    dead_letter = coalesce(job.dead_letter, excluded.dead_letter),
    request = coalesce(job.request, excluded.request)
WHERE job.version < excluded.version
