/* What a call of a tool gives back: short text for a model, the same as data, and pictures. */
#pragma once

#include "base/json.h"
#include "job/result/record.h"

/* A result with one text. */
cJSON *mcp_tool_result(struct slice text, bool is_error);
/* The result of run_code, for a job that has ended. `given` is from mcp_given_pictures(). */
cJSON *mcp_job_result(const struct job_record *record, const cJSON *given);
