/* The body of PUT /problems/{name}, and the form in which a problem is stored. */
#pragma once

#include "api/request_rules.h"
#include "base/json.h"

/*
 * Checks a problem, and only then writes the blobs that it needs. Adds its stored form to `out`.
 * The store's `named` then has all of that form's blobs, which must stay as long as it does.
 * Warnings and errors are those of request_to_spec(). `rules` must have a store.
 * Returns the number of its tests.
 */
int problem_prepare(struct slice body, const struct request_rules *rules, struct buf *out,
		    struct strv *warnings, struct error *err);

/* A stored problem as a body that PUT would take again, with a "size" beside each "blob". */
int problem_to_json(struct slice stored, cJSON **out, struct error *err);
