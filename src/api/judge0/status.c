#include "api/judge0/status.h"

#include <signal.h>
#include <stdio.h>

/* Judge0 has no status for it. Its clients look for this exit code. */
#define OUT_OF_MEMORY_CODE (128 + SIGKILL)

static const struct {
	const char *description;
	int signal;
} statuses[] = {
	[JUDGE0_IN_QUEUE] = { "In Queue" },
	[JUDGE0_PROCESSING] = { "Processing" },
	[JUDGE0_ACCEPTED] = { "Accepted" },
	[JUDGE0_WRONG_ANSWER] = { "Wrong Answer" },
	[JUDGE0_TIME_LIMIT] = { "Time Limit Exceeded" },
	[JUDGE0_COMPILATION_ERROR] = { "Compilation Error" },
	[JUDGE0_SIGSEGV] = { "Runtime Error (SIGSEGV)", SIGSEGV },
	[JUDGE0_SIGXFSZ] = { "Runtime Error (SIGXFSZ)", SIGXFSZ },
	[JUDGE0_SIGFPE] = { "Runtime Error (SIGFPE)", SIGFPE },
	[JUDGE0_SIGABRT] = { "Runtime Error (SIGABRT)", SIGABRT },
	[JUDGE0_NONZERO_EXIT] = { "Runtime Error (NZEC)" },
	[JUDGE0_OTHER_SIGNAL] = { "Runtime Error (Other)" },
	[JUDGE0_INTERNAL_ERROR] = { "Internal Error" },
	[JUDGE0_EXEC_FORMAT_ERROR] = { "Exec Format Error" },
};

const char *judge0_status_description(enum judge0_status status)
{
	return statuses[status].description;
}

cJSON *judge0_status_to_json(enum judge0_status status)
{
	cJSON *json = cJSON_CreateObject();
	json_add_int(json, "id", status);
	json_add_text(json, "description", statuses[status].description);
	return json;
}

static struct judge0_ending said(enum judge0_status status, const struct run_result *run,
				 const char *message)
{
	struct judge0_ending ending = { status, .run = run };
	snprintf(ending.message, sizeof(ending.message), "%s", message);
	return ending;
}

static struct judge0_ending exited(const struct run_result *run, int code)
{
	struct judge0_ending ending = { JUDGE0_NONZERO_EXIT, .run = run, .exit_code = code };
	snprintf(ending.message, sizeof(ending.message), "Exited with error status %d", code);
	return ending;
}

static struct judge0_ending signalled(const struct run_result *run, int signal)
{
	struct judge0_ending ending = { JUDGE0_OTHER_SIGNAL, .run = run, .signal = signal };
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		if (statuses[i].signal == signal)
			ending.status = (enum judge0_status)i;
	snprintf(ending.message, sizeof(ending.message), "Caught fatal signal %d", signal);
	return ending;
}

struct judge0_ending judge0_ending_of(const struct job_record *record)
{
	if (!record->verdict)
		return said(slice_is(slice_of(record->status), "queued") ? JUDGE0_IN_QUEUE
									 : JUDGE0_PROCESSING,
			    NULL, "");
	if (!record->result)
		return said(JUDGE0_INTERNAL_ERROR, NULL, "the result is no longer kept");
	const struct run_result *run = &record->result->run;
	switch (run->verdict) {
	case VERDICT_OK:
		return said(JUDGE0_ACCEPTED, run, "");
	case VERDICT_WRONG_ANSWER:
		return said(JUDGE0_WRONG_ANSWER, run, "");
	case VERDICT_COMPILE_ERROR:
		return said(JUDGE0_COMPILATION_ERROR, NULL, "");
	case VERDICT_TIMEOUT:
		return said(JUDGE0_TIME_LIMIT, run,
			    run->limit == PASSED_CPU ? "Time limit exceeded"
						     : "Time limit exceeded (wall clock)");
	case VERDICT_OOM:
		return exited(run, OUT_OF_MEMORY_CODE);
	case VERDICT_OUTPUT_LIMIT:
		/* In Judge0 the streams are files. */
		return signalled(run, SIGXFSZ);
	case VERDICT_RUNTIME_ERROR:
		return run->signal ? signalled(run, run->signal) : exited(run, run->exit_code);
	default:
		return said(JUDGE0_INTERNAL_ERROR, NULL,
			    record->error ? record->error : record->verdict);
	}
}
