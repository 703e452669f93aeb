#include "judge/step.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"

/* Of several limits that were passed, the first here is named. */
static enum passed_limit passed_limit(const struct run_result *run, enum step_outcome outcome,
				      const struct limits *limits)
{
	if (outcome == STEP_OUT_OF_MEMORY || outcome == STEP_NOT_STARTED ||
	    run->memory_bytes > limits->memory_mb * (int64_t)MIB)
		return PASSED_MEMORY;
	if (outcome == STEP_OUT_OF_OUTPUT)
		return PASSED_OUTPUT;
	if (outcome == STEP_OUT_OF_CPU ||
	    (limits->cpu_ms && run->cpu_ns > limits->cpu_ms * NS_PER_MS))
		return PASSED_CPU;
	/* A sandbox that crashed has no exact time, since its end is noticed late. */
	if (outcome == STEP_OUT_OF_TIME ||
	    (outcome == STEP_ENDED && run->wall_ns > limits->wall_ms * NS_PER_MS))
		return PASSED_WALL;
	return PASSED_NONE;
}

/*
 * The figure is raised to the limit where it could not be measured, so that it agrees with the
 * verdict.
 */
static void mark_passed(struct run_result *run, enum passed_limit passed,
			const struct limits *limits)
{
	run->limit = passed;
	run->oom = passed == PASSED_MEMORY;
	run->timeout = passed == PASSED_CPU || passed == PASSED_WALL;
	run->verdict = run->oom	      ? VERDICT_OOM
		       : run->timeout ? VERDICT_TIMEOUT
				      : VERDICT_OUTPUT_LIMIT;
	if (passed == PASSED_MEMORY)
		run->memory_bytes = MAX(run->memory_bytes, limits->memory_mb * (int64_t)MIB);
	if (passed == PASSED_CPU)
		run->cpu_ns = MAX(run->cpu_ns, limits->cpu_ms * NS_PER_MS);
}

void judge_step(struct run_result *run, const struct step_report *report,
		const struct limits *limits)
{
	enum passed_limit passed = passed_limit(run, report->outcome, limits);
	if (passed != PASSED_NONE)
		mark_passed(run, passed, limits);
	else
		run_result_overrule(run, run->exit_code || report->outcome != STEP_ENDED
						 ? VERDICT_RUNTIME_ERROR
						 : VERDICT_OK);
}

void judge_full_heap(struct run_result *run, struct slice printed, const struct strv *messages,
		     const struct limits *limits)
{
	for (size_t i = 0; i < messages->count && run->verdict == VERDICT_RUNTIME_ERROR; i++)
		if (printed.len && memmem(printed.data, printed.len, messages->items[i],
					  strlen(messages->items[i])))
			mark_passed(run, PASSED_MEMORY, limits);
}

void judge_output(struct run_result *run, const struct step_report *report,
		  struct comparer *comparer)
{
	bool matches = comparer_finish(comparer, &run->difference);
	if (report->stdout_cut) {
		if (matches)
			run->difference.line = run->difference.column = 1;
		run->difference.kind = DIFFERENCE_CUT;
	}
	if (!matches || report->stdout_cut)
		run->verdict = VERDICT_WRONG_ANSWER;
}

size_t judge_max_stdout_bytes(const struct limits *limits, size_t expected_bytes,
			      const struct settings *settings)
{
	/* A right answer can be longer than the expected one, by its line ends and spaces. */
	return limits->output_bytes ? (size_t)limits->output_bytes
				    : 2 * expected_bytes + (size_t)settings->max_output_bytes;
}

/* A compiler that was killed has not said why. */
static void explain_limit(struct run_result *compile, const struct limits *limits)
{
	struct buf *text = &compile->stderr_bytes;
	if ((compile->timeout || compile->oom) && text->len && text->data[text->len - 1] != '\n')
		buf_add_byte(text, '\n');
	if (compile->timeout)
		buf_printf(text, "compilation hit its time limit of %" PRId64 " ms\n",
			   compile->limit == PASSED_CPU ? limits->cpu_ms : limits->wall_ms);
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
