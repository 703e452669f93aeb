-- What the front end had to say of the request: a JSON array of sentences, or NULL.
ALTER TABLE cee_jobs ADD COLUMN warnings bytea;
