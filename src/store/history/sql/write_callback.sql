UPDATE cee_jobs SET version = $2, callback = $3 WHERE id = $1::uuid AND version < $2
