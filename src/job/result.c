#include "job/result.h"

#include "base/alloc.h"
#include "base/utf8.h"

void run_result_free(struct run_result *run)
{
	buf_free(&run->stdout_bytes);
	buf_free(&run->stderr_bytes);
	difference_free(&run->difference);
	*run = (struct run_result){ 0 };
}

static struct buf copy_of(const struct buf *from)
{
	struct buf copy = { 0 };
	buf_add_slice(&copy, buf_slice(from));
	return copy;
}

void run_result_copy(struct run_result *to, const struct run_result *from)
{
	struct run_result copy = *from;
	copy.stdout_bytes = copy_of(&from->stdout_bytes);
	copy.stderr_bytes = copy_of(&from->stderr_bytes);
	copy.difference.expected = copy_of(&from->difference.expected);
	copy.difference.actual = copy_of(&from->difference.actual);
	run_result_free(to);
	*to = copy;
}

static enum verdict judge_output(struct run_result *run, const struct job_request *request,
				 const struct job_test *test, bool stdout_cut)
{
	bool matches = compare_output(request->compare, request->tolerance,
				      buf_slice(&test->expected_stdout),
				      buf_slice(&run->stdout_bytes), &run->difference);
	if (!stdout_cut)
		return matches ? VERDICT_OK : VERDICT_WRONG_ANSWER;
	if (matches)
		run->difference.line = run->difference.column = 1;
	run->difference.kind = DIFFERENCE_CUT;
	return VERDICT_WRONG_ANSWER;
}

void run_result_judge(struct run_result *run, const struct job_request *request,
		      const struct job_test *test, bool stdout_cut)
{
	if (run->oom)
		run->verdict = VERDICT_OOM;
	else if (run->timeout)
		run->verdict = VERDICT_TIMEOUT;
	else if (run->exit_code)
		run->verdict = VERDICT_RUNTIME_ERROR;
	else if (test && test->has_expected)
		run->verdict = judge_output(run, request, test, stdout_cut);
	else
		run->verdict = VERDICT_OK;
}

/* Gives the memory back too: a job has up to 256 runs. */
static bool cut_stream(struct buf *stream, size_t max_bytes)
{
	if (stream->len <= max_bytes)
		return false;
	struct buf kept = { 0 };
	buf_add_slice(&kept, utf8_cut(buf_slice(stream), max_bytes));
	buf_free(stream);
	*stream = kept;
	return true;
}

void run_result_cut(struct run_result *run, size_t max_bytes)
{
	run->output_truncated |= cut_stream(&run->stdout_bytes, max_bytes);
	run->output_truncated |= cut_stream(&run->stderr_bytes, max_bytes);
}

void result_free(struct job_result *result)
{
	run_result_free(&result->run);
	run_result_free(&result->compile);
	for (size_t i = 0; i < result->test_count; i++) {
		free(result->tests[i].name);
		run_result_free(&result->tests[i].run);
	}
	free(result->tests);
	job_files_free(result->files, result->file_count);
	free(result->cause);
	*result = (struct job_result){ 0 };
}

void result_fail(struct job_result *result, const char *cause)
{
	char *copy = xstrdup(cause);
	free(result->cause);
	result->cause = copy;
	result->run.verdict = VERDICT_INTERNAL_ERROR;
	result->run.exit_code = -1;
	result->run.signal = 0;
	result->run.timeout = result->run.oom = false;
}

char *result_error(const struct job_result *result)
{
	switch (result->run.verdict) {
	case VERDICT_RUNTIME_ERROR:
	case VERDICT_COMPILE_ERROR:
		return xasprintf("non-zero exit code: %d", result->run.exit_code);
	case VERDICT_TIMEOUT:
		return xstrdup("execution timed out");
	case VERDICT_OOM:
		return xstrdup("out of memory");
	case VERDICT_CANCELLED:
		return xstrdup("cancelled");
	case VERDICT_INTERNAL_ERROR:
		return xstrdup(result->cause ? result->cause : "internal error");
	default:
		return NULL;
	}
}

int64_t result_cpu_ns(const struct job_result *result)
{
	int64_t total_ns = result->compile.cpu_ns;
	for (size_t i = 0; i < result->test_count; i++)
		total_ns += result->tests[i].run.cpu_ns;
	bool ran_once = !result->test_count && result->run.verdict != VERDICT_COMPILE_ERROR;
	return ran_once ? total_ns + result->run.cpu_ns : total_ns;
}
