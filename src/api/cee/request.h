/* The body of POST /submit, and its translation to a spec. */
#pragma once

#include "job/spec.h"

/* The names of a request's fields, and of a test's. Each list ends with NULL. */
extern const char *const request_fields[];
extern const char *const request_test_fields[];

/*
 * `spec` starts zeroed; free it whatever the outcome. `warnings` gets a sentence for each thing
 * that was ignored. The error names the field: -E2BIG past a limit, -ENOENT for an unknown
 * language, else -EINVAL.
 */
int request_to_spec(struct slice body, const struct languages *languages, struct job_spec *spec,
		    struct strv *warnings, struct error *err);

/* The same for a request that the first release accepted, and stored without a spec. */
int first_release_request_to_spec(struct slice body, const struct languages *languages,
				  struct job_spec *spec, struct error *err);
