#include "job/result/result.h"

#include <string.h>

#include "base/alloc.h"
#include "base/utf8.h"

void run_result_free(struct run_result *run)
{
	buf_free(&run->stdout_bytes);
	buf_free(&run->stderr_bytes);
	buf_free(&run->stream_order);
	difference_free(&run->difference);
	*run = (struct run_result){ 0 };
}

static struct buf copy_of(const struct buf *from, size_t max_bytes)
{
	struct buf copy = { 0 };
	buf_add_slice(&copy, utf8_cut(buf_slice(from), max_bytes));
	return copy;
}

void run_result_copy(struct run_result *to, const struct run_result *from, size_t max_bytes)
{
	struct run_result copy = *from;
	copy.stdout_bytes = copy_of(&from->stdout_bytes, max_bytes);
	copy.stderr_bytes = copy_of(&from->stderr_bytes, max_bytes);
	copy.stream_order = copy_of(&from->stream_order, SIZE_MAX);
	copy.difference.expected = copy_of(&from->difference.expected, SIZE_MAX);
	copy.difference.actual = copy_of(&from->difference.actual, SIZE_MAX);
	run_result_free(to);
	*to = copy;
}

bool result_cut_text(struct buf *text, size_t max_bytes)
{
	if (text->len <= max_bytes)
		return false;
	struct buf kept = copy_of(text, max_bytes);
	buf_free(text);
	*text = kept;
	return true;
}

void run_result_cut(struct run_result *run, size_t max_bytes)
{
	run->output_truncated |= result_cut_text(&run->stdout_bytes, max_bytes);
	run->output_truncated |= result_cut_text(&run->stderr_bytes, max_bytes);
}

void run_result_note_arrival(struct run_result *run, bool is_stderr, size_t len)
{
	struct buf *order = &run->stream_order;
	uint32_t piece_len = 0;
	size_t count = order->len / sizeof(piece_len);
	if (!len || count > RESULT_MAX_STREAM_CHANGES)
		return;
	for (; !count || (count - 1) % 2 != is_stderr; count++)
		buf_add(order, &piece_len, sizeof(piece_len));
	char *last = order->data + order->len - sizeof(piece_len);
	memcpy(&piece_len, last, sizeof(piece_len));
	piece_len += (uint32_t)len;
	memcpy(last, &piece_len, sizeof(piece_len));
}

void run_result_merge_streams(const struct run_result *run, struct buf *out)
{
	struct slice rest[] = { buf_slice(&run->stdout_bytes), buf_slice(&run->stderr_bytes) };
	uint32_t piece_len;
	for (size_t i = 0; i < run->stream_order.len / sizeof(piece_len); i++) {
		memcpy(&piece_len, run->stream_order.data + i * sizeof(piece_len),
		       sizeof(piece_len));
		struct slice piece = slice_at(rest[i % 2], 0, piece_len);
		buf_add_slice(out, piece);
		slice_skip(&rest[i % 2], piece.len);
	}
	buf_add_slice(out, rest[0]);
	buf_add_slice(out, rest[1]);
}

void run_result_overrule(struct run_result *run, enum verdict verdict)
{
	run->verdict = verdict;
	run->limit = PASSED_NONE;
	run->timeout = run->oom = false;
}

struct result_file *result_files_add(struct result_files *files, const char *path)
{
	files->items = xreallocarray(files->items, files->count + 1, sizeof(*files->items));
	files->items[files->count] = (struct result_file){ .path = xstrdup(path) };
	return &files->items[files->count++];
}

void result_files_drop_last(struct result_files *files)
{
	struct result_file *file = &files->items[--files->count];
	free(file->path);
	buf_free(&file->content);
}

void result_files_free(struct result_files *files)
{
	while (files->count)
		result_files_drop_last(files);
	free(files->items);
	*files = (struct result_files){ 0 };
}

struct report_case *report_add_case(struct report *report)
{
	report->cases = xreallocarray(report->cases, report->count + 1, sizeof(*report->cases));
	report->cases[report->count] = (struct report_case){ 0 };
	return &report->cases[report->count++];
}

size_t report_count(const struct report *report, enum verdict verdict)
{
	size_t count = 0;
	for (size_t i = 0; i < report->count; i++)
		count += report->cases[i].verdict == verdict;
	return count;
}

void report_free(struct report *report)
{
	for (size_t i = 0; i < report->count; i++) {
		free(report->cases[i].name);
		free(report->cases[i].suite);
		buf_free(&report->cases[i].message);
	}
	free(report->cases);
	free(report->error);
	*report = (struct report){ 0 };
}

void result_free(struct job_result *result)
{
	run_result_free(&result->run);
	run_result_free(&result->compile);
	for (size_t i = 0; result->tests && i < result->test_count; i++) {
		free(result->tests[i].name);
		run_result_free(&result->tests[i].run);
		result_files_free(&result->tests[i].files);
		buf_free(&result->tests[i].message);
	}
	for (size_t i = 0; i < result->group_count; i++)
		free(result->groups[i].name);
	free(result->groups);
	run_result_free(&result->checker);
	free(result->tests);
	report_free(&result->report);
	result_files_free(&result->files);
	free(result->cause);
	*result = (struct job_result){ 0 };
}

void result_abridge(const struct job_result *result, struct job_result *out)
{
	*out = (struct job_result){
		.cause = result->cause ? xstrdup(result->cause) : NULL,
		.compiled = result->compiled,
		.compile_cached = result->compile_cached,
		.has_checker = result->has_checker,
		.score = result->score,
		.test_count = result->test_count + result->report.count,
		.passed_count = result->passed_count + report_count(&result->report, VERDICT_OK),
		.report.error = result->report.error ? xstrdup(result->report.error) : NULL,
		.files = { .wanted = result->files.wanted, .truncated = result->files.truncated },
		.abridged = true,
	};
	memcpy(out->id, result->id, sizeof(out->id));
	run_result_copy(&out->run, &result->run, RESULT_ABRIDGED_OUTPUT_BYTES);
	run_result_copy(&out->compile, &result->compile, RESULT_ABRIDGED_OUTPUT_BYTES);
	run_result_copy(&out->checker, &result->checker, RESULT_ABRIDGED_OUTPUT_BYTES);
	buf_free(&out->run.stream_order);
	buf_free(&out->compile.stream_order);
}

static void set_cause(struct job_result *result, const char *cause)
{
	char *copy = xstrdup(cause);
	free(result->cause);
	result->cause = copy;
}

void result_fail(struct job_result *result, const char *cause)
{
	set_cause(result, cause);
	run_result_overrule(&result->run, VERDICT_INTERNAL_ERROR);
	result->run.exit_code = -1;
	result->run.signal = 0;
}

void result_blame_checker(struct job_result *result, const struct run_result *checker,
			  const char *cause)
{
	set_cause(result, cause);
	run_result_overrule(&result->run, VERDICT_CHECKER_ERROR);
	result->has_checker = checker;
	if (checker)
		run_result_copy(&result->checker, checker, SIZE_MAX);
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
	case VERDICT_OUTPUT_LIMIT:
		return xstrdup("output limit exceeded");
	case VERDICT_CANCELLED:
		return xstrdup("cancelled");
	case VERDICT_INTERNAL_ERROR:
		return xstrdup(result->cause ? result->cause : "internal error");
	case VERDICT_CHECKER_ERROR:
		return xstrdup(result->cause ? result->cause : "the checker failed");
	default:
		return NULL;
	}
}

int64_t result_cpu_ns(const struct job_result *result)
{
	int64_t total_ns =
		result->checker_cpu_ns + (result->compile_cached ? 0 : result->compile.cpu_ns);
	for (size_t i = 0; result->tests && i < result->test_count; i++)
		total_ns += result->tests[i].reused ? 0 : result->tests[i].run.cpu_ns;
	bool ran_once = !result->test_count && result->run.verdict != VERDICT_COMPILE_ERROR;
	return ran_once ? total_ns + result->run.cpu_ns : total_ns;
}
