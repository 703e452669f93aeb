#include "judge/step.h"

#include <inttypes.h>
#include <sys/param.h>

#include "judge/compare.h"

void judge_step(struct run_result *run, const struct step_report *report,
		const struct limits *limits)
{
	run->oom = report->outcome == STEP_OUT_OF_MEMORY || report->outcome == STEP_NOT_STARTED;
	run->timeout = report->outcome == STEP_OUT_OF_TIME;
	if (run->oom) {
		run->verdict = VERDICT_OOM;
		run->memory_bytes = MAX(run->memory_bytes, limits->memory_mb * (int64_t)MIB);
	} else if (run->timeout) {
		run->verdict = VERDICT_TIMEOUT;
	} else if (run->exit_code || report->outcome != STEP_ENDED) {
		run->verdict = VERDICT_RUNTIME_ERROR;
	} else {
		run->verdict = VERDICT_OK;
	}
}

void judge_output(struct run_result *run, const struct step_report *report,
		  const struct comparison *how, struct slice expected)
{
	bool matches = compare_output(how->mode, how->tolerance, expected,
				      buf_slice(&run->stdout_bytes), &run->difference);
	if (report->stdout_cut) {
		if (matches)
			run->difference.line = run->difference.column = 1;
		run->difference.kind = DIFFERENCE_CUT;
	}
	if (!matches || report->stdout_cut)
		run->verdict = VERDICT_WRONG_ANSWER;
}

/* A compiler that was killed has not said why. */
static void explain_limit(struct run_result *compile, const struct limits *limits)
{
	struct buf *text = &compile->stderr_bytes;
	if ((compile->timeout || compile->oom) && text->len && text->data[text->len - 1] != '\n')
		buf_add_byte(text, '\n');
	if (compile->timeout)
		buf_printf(text, "compilation hit its time limit of %" PRId64 " ms\n",
			   limits->wall_ms);
	if (compile->oom)
		buf_printf(text, "compilation hit its memory limit of %" PRId64 " MB\n",
			   limits->memory_mb);
}

void judge_failed_compilation(struct job_result *result, const struct limits *limits)
{
	struct run_result *compile = &result->compile;
	struct run_result *run = &result->run;
	explain_limit(compile, limits);
	compile->exit_code = compile->exit_code ? compile->exit_code : EXIT_FAILURE;
	compile->verdict = run->verdict = VERDICT_COMPILE_ERROR;
	run->exit_code = compile->exit_code;
	run->output_truncated = compile->output_truncated;
	buf_add_slice(&run->stderr_bytes, buf_slice(&compile->stderr_bytes));
}
