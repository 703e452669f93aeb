/* Finding the job that a path names: in Redis, or in Postgres once Redis has let it go. */
#pragma once

#include "http/exchange.h"

/*
 * Fills in exchange->job, but for a large result, or answers and returns false. Another tenant's
 * job is an unknown one.
 */
bool job_lookup(struct exchange *exchange, struct slice id);
/* Reads the result if that left it out. False if it has answered, or asked for a turn. */
bool job_lookup_result(struct exchange *exchange);

/* Answers for a lookup that failed with `code`: 404 for -ENOENT, else 503 as `away`. */
void job_lookup_fail(struct exchange *exchange, int code, enum api_error away,
		     const struct error *err);
