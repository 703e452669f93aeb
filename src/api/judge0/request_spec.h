/* From a submission to the spec of its job. */
#pragma once

#include "api/judge0/request.h"
#include "api/request_rules.h"

/* For each file of a zip. */
#define JUDGE0_MAX_UNPACKED_KIB 10240

/*
 * The spec is whole only if the request has no faults afterwards. A request that has some already
 * is left alone. Unpacking even a small zip can be a lot of work.
 */
void judge0_request_to_spec(struct judge0_request *request, const struct request_rules *rules,
			    struct job_spec *spec);
