/*
 * A result as JSON. This is how results are stored, in Redis and in Postgres. It is also the form
 * of cee's own API, because the key cee:result:ID has shown it to other programs since the first
 * release. So fields are only ever added, and one that is missing reads as zero.
 */
#pragma once

#include "base/json.h"
#include "job/result/result.h"

/* Such as "SIGSEGV". The caller frees it. */
char *signal_name(int number);

cJSON *result_to_json(const struct job_result *result);
cJSON *test_result_to_json(const struct test_result *test);

/* Adds the result as one line. */
void result_encode(struct buf *out, const struct job_result *result);
/* `out` starts zeroed. Free it whatever the outcome. */
int result_decode(struct slice stored, struct job_result *out, struct error *err);
