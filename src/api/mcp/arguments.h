/* The arguments of the tool run_code, which tools.json describes. */
#pragma once

#include "api/request_rules.h"
#include "base/json.h"

/*
 * `spec` starts zeroed; free it whatever the outcome. `warnings` gets a sentence for each argument
 * that was lowered or ignored.
 */
int mcp_arguments_to_spec(const cJSON *arguments, const struct request_rules *rules,
			  struct job_spec *spec, struct strv *warnings, struct error *err);
