-- The API that the job came by. With a constant default, no row is rewritten.
ALTER TABLE cee_jobs ADD COLUMN api text NOT NULL DEFAULT 'cee';
