-- One row for each accepted job. What a user or a program wrote is bytea, since text can hold
-- neither NUL nor invalid UTF-8.
CREATE TABLE cee_jobs (
    id              uuid PRIMARY KEY,
    -- Rises with each change of the job, so that a late writer cannot undo a newer state.
    version         bigint NOT NULL,
    created_at      timestamptz NOT NULL,
    started_at      timestamptz,
    finished_at     timestamptz,
    timeout_ms      bigint NOT NULL,
    memory_limit_mb bigint NOT NULL,
    attempts        bigint NOT NULL,
    cpu_ns          bigint NOT NULL,
    tenant          text COLLATE "C" NOT NULL,
    language        text COLLATE "C" NOT NULL,
    status          text COLLATE "C" NOT NULL,
    verdict         text COLLATE "C",
    state           text COLLATE "C" GENERATED ALWAYS AS (coalesce(verdict, status)) STORED,
    worker_id       text,
    error           bytea,
    -- JSON: the result as lists show it, the whole result, and the body as submitted.
    summary         bytea,
    result          bytea,
    request         bytea
);

-- A filter on status or verdict is a set of states, and a page is the newest rows of each state,
-- merged. So these four serve every combination of filters without passing over a row.
CREATE INDEX cee_jobs_by_state ON cee_jobs (state, created_at, id);
CREATE INDEX cee_jobs_by_tenant ON cee_jobs (tenant, state, created_at, id);
CREATE INDEX cee_jobs_by_language ON cee_jobs (language, state, created_at, id);
CREATE INDEX cee_jobs_by_tenant_language ON cee_jobs (tenant, language, state, created_at, id);

-- Jobs that were refused after all, so that a late writer cannot bring their rows back.
CREATE TABLE cee_withdrawn (
    id           uuid PRIMARY KEY,
    withdrawn_at timestamptz NOT NULL DEFAULT now()
);
