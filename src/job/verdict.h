/* How a job or a test ended, and what that is called in records and metrics. */
#pragma once

#include "base/slice.h"

enum verdict {
	VERDICT_OK,
	VERDICT_RUNTIME_ERROR,
	VERDICT_COMPILE_ERROR,
	VERDICT_WRONG_ANSWER,
	VERDICT_TIMEOUT,
	VERDICT_OOM,
	VERDICT_CANCELLED,
	VERDICT_INTERNAL_ERROR,
	VERDICT_OUTPUT_LIMIT,
	VERDICT_CHECKER_ERROR,
	/* Of a test or a group only. */
	VERDICT_SKIPPED,
};

/* The verdicts that a job can have are those below this. */
#define JOB_VERDICT_COUNT VERDICT_SKIPPED

const char *verdict_name(enum verdict verdict);
/* "completed" or "failed". */
const char *verdict_status(enum verdict verdict);
/* "completed", "timeout", "oom" or "failed". */
const char *verdict_outcome(enum verdict verdict);
/* Whether the verdict says something of the program. False if it could not be judged. */
bool verdict_judges_program(enum verdict verdict);
/* A job's verdict by its name, or -EINVAL. */
int verdict_parse(struct slice name, enum verdict *out);
