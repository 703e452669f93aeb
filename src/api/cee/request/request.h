/* The body of POST /submit, and its translation to a spec. */
#pragma once

#include "api/request_rules.h"

/*
 * `spec` starts zeroed; free it whatever the outcome. `warnings` gets a sentence for each thing
 * that was ignored or lowered. The error names the field: -E2BIG past a limit, one of
 * request_rules.h, else -EINVAL. Keep `body` as the job's request: it has nothing of its problem.
 */
int request_to_spec(struct slice body, const struct request_rules *rules, struct job_spec *spec,
		    struct strv *warnings, struct error *err);

/*
 * The same for a request that the first release accepted, and stored without a spec. It ignores the
 * fields that were unknown then, as its sender was told.
 */
int first_release_request_to_spec(struct slice body, const struct settings *settings,
				  const struct languages *languages, struct job_spec *spec,
				  struct error *err);
