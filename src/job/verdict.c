#include "job/verdict.h"

#include <errno.h>

static const struct {
	const char *name;
	const char *status;
	const char *outcome;
} verdicts[] = {
	[VERDICT_OK] = { "ok", "completed", "completed" },
	[VERDICT_RUNTIME_ERROR] = { "runtime_error", "completed", "completed" },
	[VERDICT_COMPILE_ERROR] = { "compile_error", "completed", "completed" },
	[VERDICT_WRONG_ANSWER] = { "wrong_answer", "completed", "completed" },
	[VERDICT_TIMEOUT] = { "timeout", "failed", "timeout" },
	[VERDICT_OOM] = { "oom", "failed", "oom" },
	[VERDICT_CANCELLED] = { "cancelled", "failed", "failed" },
	[VERDICT_INTERNAL_ERROR] = { "internal_error", "failed", "failed" },
	[VERDICT_OUTPUT_LIMIT] = { "output_limit", "failed", "failed" },
	[VERDICT_CHECKER_ERROR] = { "checker_error", "failed", "failed" },
	[VERDICT_SKIPPED] = { "skipped", "failed", "failed" },
};

const char *verdict_name(enum verdict verdict)
{
	return verdicts[verdict].name;
}

const char *verdict_status(enum verdict verdict)
{
	return verdicts[verdict].status;
}

const char *verdict_outcome(enum verdict verdict)
{
	return verdicts[verdict].outcome;
}

bool verdict_judges_program(enum verdict verdict)
{
	return verdict != VERDICT_CANCELLED && verdict != VERDICT_INTERNAL_ERROR &&
	       verdict != VERDICT_CHECKER_ERROR;
}

int verdict_parse(struct slice name, enum verdict *out)
{
	for (enum verdict verdict = 0; verdict < JOB_VERDICT_COUNT; verdict++) {
		if (slice_is(name, verdicts[verdict].name)) {
			*out = verdict;
			return 0;
		}
	}
	return -EINVAL;
}
