#include "judge/feedback.h"

#include <sys/param.h>

/* A checker's word on a test that passed is rarely read, and a problem has hundreds of them. */
#define PASSED_MESSAGE_BYTES 128

static void drop_streams(struct run_result *run)
{
	buf_free(&run->stdout_bytes);
	buf_free(&run->stderr_bytes);
	buf_free(&run->stream_order);
	run->output_truncated = false;
}

void feedback_withhold(const struct job_spec *spec, struct test_result *test)
{
	if (spec->return_output == RETURN_NONE ||
	    (spec->return_output == RETURN_FAILED && test->run.verdict == VERDICT_OK))
		drop_streams(&test->run);
	if (spec->problem.hides_tests) {
		difference_free(&test->run.difference);
		buf_free(&test->message);
	}
}

void feedback_withhold_last(const struct job_spec *spec, struct job_result *result, size_t test)
{
	feedback_withhold(spec, &result->tests[test]);
	if (spec->problem.hides_tests)
		drop_streams(&result->checker);
}

struct feedback_budget feedback_budget(const struct job_spec *spec)
{
	/* A quarter of each whole is shared out evenly: for 256 tests, 2 KiB of each stream. */
	size_t shares = 4 * MAX(spec->tests.count, SPEC_MAX_REQUEST_TESTS);
	return (struct feedback_budget){
		.tests = spec->tests.count,
		.output_bytes = RESULT_MAX_TESTS_OUTPUT_BYTES,
		.message_bytes = RESULT_MAX_MESSAGES_BYTES,
		.min_stream_bytes = RESULT_MAX_TESTS_OUTPUT_BYTES / 2 / shares,
		.min_message_bytes = RESULT_MAX_MESSAGES_BYTES / shares,
	};
}

void feedback_fit(struct feedback_budget *budget, struct test_result *test)
{
	size_t later = --budget->tests;
	struct run_result *run = &test->run;
	run_result_cut(run, budget->output_bytes / 2 - later * budget->min_stream_bytes);
	budget->output_bytes -= run->stdout_bytes.len + run->stderr_bytes.len;

	size_t most = run->verdict == VERDICT_OK ? PASSED_MESSAGE_BYTES : RESULT_MAX_MESSAGE_BYTES;
	size_t left = budget->message_bytes - later * budget->min_message_bytes;
	result_cut_text(&test->message, MIN(most, left));
	budget->message_bytes -= test->message.len;
}
