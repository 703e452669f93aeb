-- True for a dead letter, false once it was purged or retried, and NULL for any other job.
ALTER TABLE cee_jobs ADD COLUMN dead_letter boolean;
CREATE INDEX cee_dead_letters ON cee_jobs (state, created_at, id) WHERE dead_letter;
