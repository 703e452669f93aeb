/* Finding the jobs that a request names: in Redis, or in Postgres once Redis has let it go. */
#pragma once

#include "http/exchange.h"

/*
 * Fills in exchange->job, but for a large result, or answers and returns false. Another tenant's
 * job is an unknown one.
 */
bool job_lookup(struct exchange *exchange, struct slice id);
/* Reads the result if that left it out. False if it has answered, or asked for a turn. */
bool job_lookup_result(struct exchange *exchange);
/*
 * Adds the stored request of a job whose record the caller was given. -ENOENT if it is no longer
 * kept, and -EFBIG past `max_bytes`, unless that is 0. At any other failure it has answered, or
 * asked for a turn.
 */
int job_lookup_request(struct exchange *exchange, const char *id, size_t max_bytes,
		       struct buf *out);

/* As many as fit in a URL. */
#define LOOKUP_MAX_JOBS 200
#define LOOKUP_MAX_RESULT_BYTES (16 * MIB)

/*
 * Adds a record for each of at most LOOKUP_MAX_JOBS ids, which may be any text. That of an unknown
 * job, or of another tenant's, has an empty id. A result is left out if with those before it it
 * would pass LOOKUP_MAX_RESULT_BYTES. False if it has answered, or asked for a turn.
 */
bool job_lookup_many(struct exchange *exchange, const struct strv *ids, struct record_list *out);

/* Answers for a lookup that failed with `code`: 404 for -ENOENT, else 503 as `away`. */
void job_lookup_fail(struct exchange *exchange, int code, enum api_error away,
		     const struct error *err);
