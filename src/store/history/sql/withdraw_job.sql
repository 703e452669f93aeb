WITH gone AS (DELETE FROM cee_jobs WHERE id = $1::uuid)
INSERT INTO cee_withdrawn (id) VALUES ($1::uuid) ON CONFLICT DO NOTHING
