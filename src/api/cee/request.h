/* The body of POST /submit, and its translation to a spec. */
#pragma once

#include "job/spec.h"

/* What a request is read against. */
struct request_rules {
	const struct settings *settings;
	const struct languages *languages;
	/* The tenant's own ceilings, or 0. */
	int64_t max_timeout_ms;
	int64_t max_memory_mb;
	/* A request with an archive is -EAGAIN: unpacking even a small one can be a lot of work. */
	bool defers_archives;
};

/* The language's ceilings, or the tenant's where they are lower. */
struct limits request_ceiling(const struct request_rules *rules, const struct language *language);

/*
 * `spec` starts zeroed; free it whatever the outcome. `warnings` gets a sentence for each thing
 * that was ignored or lowered. The error names the field: -E2BIG past a limit, -ENOENT for an
 * unknown language, else -EINVAL.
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
