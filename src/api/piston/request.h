/* The body of Piston's POST execute. */
#pragma once

#include "api/piston/runtimes.h"
#include "api/request_rules.h"

/*
 * `spec` starts zeroed; free it whatever the outcome. Errors are in Piston's words, if it has any
 * for them.
 */
int piston_request_to_spec(struct slice body, const struct request_rules *rules,
			   const struct piston_catalogue *catalogue, struct job_spec *spec,
			   struct piston_runtime *runtime, struct error *err);
