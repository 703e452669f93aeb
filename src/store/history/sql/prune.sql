-- Deletes up to $3 jobs that are older than $2 days. $1 is every state, for the index's sake.
WITH forgotten AS (DELETE FROM cee_withdrawn WHERE withdrawn_at < now() - interval '1 day')
DELETE FROM cee_jobs WHERE id = ANY (ARRAY(
    SELECT old.id
    FROM unnest($1::text[]) AS states (name), LATERAL (
        SELECT id FROM cee_jobs
        WHERE state = states.name AND created_at < now() - $2::integer * interval '1 day'
        ORDER BY created_at
        LIMIT $3) AS old
    WHERE $2::integer > 0
    LIMIT $3))
