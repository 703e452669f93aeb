-- How far the job's callback has come, as JSON; or NULL if it has none.
ALTER TABLE cee_jobs ADD COLUMN callback bytea;
