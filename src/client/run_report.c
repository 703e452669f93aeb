#include "client/run_report.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/utf8.h"
#include "client/console.h"
#include "client/local_terminal.h"
#include "client/progress.h"
#include "job/verdict.h"

#define MAX_NAME_COLUMNS 40
#define UNKNOWN_NAME_COLUMNS 24

static void print(struct run_report *report, int fd, struct slice bytes)
{
	auto_buf struct buf filtered = { 0 };
	if (report->is_interactive) {
		local_terminal_filter(fd, &filtered, bytes);
		bytes = buf_slice(&filtered);
	}
	flockfile(stderr);
	progress_clear();
	if (report->write_failure == 0)
		report->write_failure = io_write_all(fd, bytes, 0);
	funlockfile(stderr);
}

static void add_printable(struct buf *out, const cJSON *object, const char *name)
{
	auto_buf struct buf text = { 0 };
	json_unpack_text(&text, json_get_text(object, name, ""));
	utf8_printable(out, buf_slice(&text));
}

static enum verdict verdict_of(const cJSON *run)
{
	enum verdict verdict = VERDICT_INTERNAL_ERROR;
	struct slice name = slice_of(json_get_text(run, "verdict", ""));
	if (slice_is(name, verdict_name(VERDICT_SKIPPED)))
		return VERDICT_SKIPPED;
	verdict_parse(name, &verdict);
	return verdict;
}

/* Words for the `limit` that a run passed, or NULL. */
static const char *passed_limit(const cJSON *run)
{
	static const char *const limits[][2] = {
		{ "cpu", "the limit on CPU time" },
		{ "wall", "the limit on wall time" },
		{ "memory", "the limit on memory" },
		{ "output", "the limit on output" },
		{ "job", "the server's limit on the time of all tests together" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		if (strcmp(json_get_text(run, "limit", ""), limits[i][0]) == 0)
			return limits[i][1];
	return NULL;
}

static int columns(const struct buf *text)
{
	int count = 0;
	for (size_t i = 0; i < text->len; i++)
		count += (text->data[i] & 0xc0) != 0x80;
	return count;
}

static int name_columns(const cJSON *tests)
{
	int widest = tests && tests->child ? (int)strlen("TEST") : UNKNOWN_NAME_COLUMNS;
	const cJSON *test;
	cJSON_ArrayForEach(test, tests) {
		auto_buf struct buf name = { 0 };
		add_printable(&name, test, "name");
		if (columns(&name) > widest && columns(&name) <= MAX_NAME_COLUMNS)
			widest = columns(&name);
	}
	return widest;
}

static void add_detail(struct buf *row, const cJSON *test)
{
	const cJSON *difference = json_get(test, "difference");
	if (passed_limit(test)) {
		buf_printf(row, "  over %s", passed_limit(test));
		return;
	}
	struct slice message = slice_trim(slice_of(json_get_text(test, "message", ""))), first_line;
	if (verdict_of(test) != VERDICT_RUNTIME_ERROR && slice_split(&message, '\n', &first_line)) {
		buf_printf(row, "  %s", utf8_excerpt(slice_trim(first_line)).text);
		return;
	}
	if (difference) {
		buf_printf(row, "  line %" PRId64 ": expected \"",
			   json_get_int(difference, "line", 0));
		add_printable(row, difference, "expected");
		buf_add_text(row, "\", got \"");
		add_printable(row, difference, "actual");
		buf_add_byte(row, '"');
		return;
	}
	if (verdict_of(test) != VERDICT_RUNTIME_ERROR)
		return;
	buf_add_text(row, "  ");
	if (json_get(test, "signal"))
		add_printable(row, test, "signal");
	else
		buf_printf(row, "exit code %" PRId64, json_get_int(test, "exit_code", 0));

	auto_buf struct buf errors = { 0 };
	json_get_bytes(&errors, test, "stderr", "stderr_base64");
	struct slice rest = slice_trim(buf_slice(&errors)), line, last = { 0 };
	while (slice_split(&rest, '\n', &line))
		last = line;
	if (last.len > 0)
		buf_printf(row, ": %s", utf8_excerpt(last).text);
}

/* With the spaces that lead to the next column. */
static void add_name(struct buf *row, const cJSON *test, int width)
{
	auto_buf struct buf name = { 0 };
	add_printable(&name, test, "name");
	int padding = width > columns(&name) ? width - columns(&name) : 0;
	buf_printf(row, "%s%*s  ", buf_text(&name), padding, "");
}

static void print_row(struct run_report *report, const cJSON *test)
{
	auto_buf struct buf row = { 0 };
	if (report->rows == 0)
		report->name_columns = name_columns(report->tests);
	int width = report->name_columns;
	if (report->rows++ == 0)
		buf_printf(&row, "%-*s  %-14s %9s %11s\n", width, "TEST", "VERDICT",
			   report->is_judgement ? "CPU TIME" : "TIME", "MEMORY");
	add_name(&row, test, width);
	enum verdict verdict = verdict_of(test);
	if (verdict == VERDICT_SKIPPED)
		buf_add_text(&row, verdict_name(verdict));
	else
		buf_printf(&row, "%-14s %6" PRId64 " ms %7.1f MiB", verdict_name(verdict),
			   json_get_int(test, report->is_judgement ? "cpu_time_used" : "time_used",
					0) /
				   NS_PER_MS,
			   (double)json_get_int(test, "memory_used_bytes", 0) / (double)MIB);
	add_detail(&row, test);
	buf_add_byte(&row, '\n');
	print(report, STDOUT_FILENO, buf_slice(&row));
}

static void start_attempt(struct run_report *report, int64_t attempt)
{
	if (attempt <= report->attempt)
		return;
	if (report->printed[STDOUT_FILENO] || report->printed[STDERR_FILENO] || report->rows)
		console_note("the worker was lost; the program starts again from its beginning");
	report->attempt = attempt;
	report->printed[STDOUT_FILENO] = report->printed[STDERR_FILENO] = 0;
	report->rows = 0;
}

/* A test that is skipped has no event. Without its row, no later one could be printed yet. */
static void print_skipped_before(struct run_report *report, int64_t index)
{
	if (!report->runs_in_order || index <= report->rows)
		return;
	const cJSON *test = cJSON_GetArrayItem(report->tests, (int)report->rows);
	for (; test && report->rows < index; test = test->next) {
		auto_json cJSON *row = cJSON_CreateObject();
		cJSON_AddStringToObject(row, "name", json_get_text(test, "name", ""));
		json_add_text(row, "verdict", verdict_name(VERDICT_SKIPPED));
		print_row(report, row);
	}
}

void run_report_event(struct run_report *report, const char *name, const cJSON *event)
{
	bool is_stdout = strcmp(name, "stdout") == 0;
	if (strcmp(name, "status") == 0) {
		start_attempt(report, json_get_int(event, "attempt", 0));
		/* Until the program runs, Ctrl-C cancels the job. */
		if (report->has_terminal &&
		    strcmp(json_get_text(event, "status", ""), "running") == 0)
			local_terminal_make_raw();
	} else if (strcmp(name, "test") == 0) {
		print_skipped_before(report, json_get_int(event, "index", -1));
		if (json_get_int(event, "index", -1) == report->rows)
			print_row(report, event);
	} else if (!report->tests && (is_stdout || strcmp(name, "stderr") == 0)) {
		int fd = is_stdout ? STDOUT_FILENO : STDERR_FILENO;
		auto_buf struct buf bytes = { 0 };
		json_get_bytes(&bytes, event, "text", "base64");
		print(report, fd, buf_slice(&bytes));
		report->printed[fd] += bytes.len;
	}
}

static void print_rest(struct run_report *report, int fd, const cJSON *run, const char *text,
		       const char *base64)
{
	auto_buf struct buf bytes = { 0 };
	json_get_bytes(&bytes, run, text, base64);
	print(report, fd, slice_at(buf_slice(&bytes), report->printed[fd], bytes.len));
}

static void print_streams(struct run_report *report, const cJSON *run)
{
	print_rest(report, STDOUT_FILENO, run, "stdout", "stdout_base64");
	print_rest(report, STDERR_FILENO, run, "stderr", "stderr_base64");
}

/* Only the groups that hold no others. */
static void add_groups(const struct run_report *report, struct buf *out, const cJSON *groups)
{
	const cJSON *group;
	cJSON_ArrayForEach(group, groups) {
		auto_buf struct buf name = { 0 };
		struct slice next = slice_of(json_get_text(group->next, "name", ""));
		if (slice_consume(&next, json_get_text(group, "name", "")) &&
		    slice_starts_with(next, "/"))
			continue;
		if (out->len == 0)
			buf_printf(out, "\n%-*s  %-14s %9s\n", report->name_columns, "GROUP",
				   "VERDICT", "SCORE");
		double score = 0;
		json_to_number(json_get(group, "score"), &score);
		add_printable(&name, group, "name");
		buf_printf(out, "%-*s  %-14s %9g\n", report->name_columns, buf_text(&name),
			   verdict_name(verdict_of(group)), score);
	}
}

static void print_table_end(struct run_report *report, const cJSON *result)
{
	int64_t index = 0;
	const cJSON *test, *tests = json_get(result, "tests");
	cJSON_ArrayForEach(test, tests) {
		if (index++ == report->rows)
			print_row(report, test);
	}
	auto_buf struct buf total = { 0 };
	const cJSON *groups = json_get(result, "groups");
	double score;
	/* Every job on a problem has a score. In a pass-fail problem, it only counts the tests. */
	bool has_score = json_to_number(json_get(result, "score"), &score) == 0 &&
			 (cJSON_GetArraySize(groups) > 0 ||
			  score != (double)json_get_int(result, "passed", 0));
	add_groups(report, &total, groups);
	buf_add_byte(&total, '\n');
	if (report->is_judgement)
		buf_printf(&total, "%s: ", verdict_name(verdict_of(result)));
	buf_printf(&total, "%" PRId64 " of %" PRId64 " passed", json_get_int(result, "passed", 0),
		   json_get_int(result, "total", 0));
	if (has_score)
		buf_printf(&total, ", score %.10g", score);
	buf_add_byte(&total, '\n');
	print(report, STDOUT_FILENO, buf_slice(&total));
}

static void print_cases(struct run_report *report, const cJSON *result)
{
	auto_buf struct buf table = { 0 };
	const cJSON *each, *cases = json_get(result, "cases");
	int width = name_columns(cases);
	if (cases->child)
		buf_printf(&table, "%s%-*s  %-14s %9s\n", report->is_judgement ? "" : "\n", width,
			   "CASE", "VERDICT", "TIME");
	cJSON_ArrayForEach(each, cases) {
		add_name(&table, each, width);
		buf_printf(&table, "%-14s %6" PRId64 " ms", verdict_name(verdict_of(each)),
			   json_get_int(each, "time_used", 0) / NS_PER_MS);
		add_detail(&table, each);
		buf_add_byte(&table, '\n');
	}
	print(report, STDOUT_FILENO, buf_slice(&table));
	print_table_end(report, result);
	if (json_get(result, "report_error"))
		console_note("%s", json_get_text(result, "report_error", ""));
}

/* Compilers quote the source, which when grading is somebody else's. */
static void print_compiler_output(struct run_report *report, const cJSON *with_stdout,
				  const cJSON *with_stderr)
{
	auto_buf struct buf text = { 0 };
	auto_buf struct buf safe = { 0 };
	json_get_bytes(&text, with_stdout, "stdout", "stdout_base64");
	json_get_bytes(&text, with_stderr, "stderr", "stderr_base64");
	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] == '\t')
			text.data[i] = ' ';
	}
	struct slice rest = buf_slice(&text), line;
	while (slice_split(&rest, '\n', &line)) {
		utf8_printable(&safe, line);
		buf_add_byte(&safe, '\n');
	}
	print(report, STDERR_FILENO, buf_slice(&safe));
}

static void note_ending(const cJSON *result)
{
	local_terminal_restore();
	if (json_get_bool(result, "output_truncated"))
		console_note("the output reached the server's cap; the rest was dropped");
	auto_buf struct buf limit = { 0 };
	if (passed_limit(result))
		buf_printf(&limit, ": it went over %s", passed_limit(result));
	if (verdict_of(result) == VERDICT_TIMEOUT)
		console_note("the program timed out after %" PRId64 " ms%s",
			     json_get_int(result, "time_used", 0) / NS_PER_MS, buf_text(&limit));
	else if (verdict_of(result) == VERDICT_OOM)
		console_note("the program ran out of memory%s", buf_text(&limit));
	else if (verdict_of(result) == VERDICT_OUTPUT_LIMIT)
		console_note("the program printed too much%s", buf_text(&limit));
	else if (verdict_of(result) == VERDICT_RUNTIME_ERROR && json_get(result, "signal"))
		console_note("the program was ended by %s", json_get_text(result, "signal", ""));
}

static void print_result(struct run_report *report, const cJSON *result)
{
	enum verdict verdict = verdict_of(result);
	if (verdict == VERDICT_INTERNAL_ERROR) {
		console_note("the engine failed: %s", json_get_text(result, "error", ""));
	} else if (verdict == VERDICT_CHECKER_ERROR) {
		print_compiler_output(report, json_get(result, "checker"),
				      json_get(result, "checker"));
		console_note("the checker failed, not the program: %s",
			     json_get_text(result, "error", ""));
	} else if (verdict == VERDICT_COMPILE_ERROR) {
		print_compiler_output(report, json_get(result, "compile"), result);
		console_note("the program did not compile");
	} else if (json_get(result, "cases")) {
		if (!report->is_judgement)
			print_streams(report, result);
		print_cases(report, result);
		note_ending(result);
	} else if (report->tests) {
		print_table_end(report, result);
	} else {
		print_streams(report, result);
		note_ending(result);
	}
	if (verdict == VERDICT_CANCELLED && report->write_failure == 0)
		console_note("the job was cancelled");
}

static void print_json(struct run_report *report, const cJSON *result)
{
	auto_buf struct buf text = { 0 };
	json_print(&text, result);
	buf_add_byte(&text, '\n');
	print(report, STDOUT_FILENO, buf_slice(&text));
}

int run_report_finish(struct run_report *report, const cJSON *result, bool as_json,
		      struct error *err)
{
	(as_json ? print_json : print_result)(report, result);
	int rc = report->write_failure;
	return rc < 0 ? error_set(err, rc, "cannot write the output: %s", strerror(-rc)) : 0;
}

int run_report_exit_code(const struct run_report *report, const cJSON *result)
{
	enum verdict verdict = verdict_of(result);
	int64_t code = json_get_int(result, "exit_code", 0);
	/* A group may accept a partial solution. */
	bool is_partial = json_get_int(result, "passed", 0) < json_get_int(result, "total", 0);
	if (verdict == VERDICT_OK)
		return report->is_judgement && is_partial ? RUN_EXIT_TESTS_FAILED : 0;
	if (verdict == VERDICT_INTERNAL_ERROR || verdict == VERDICT_CHECKER_ERROR)
		return RUN_EXIT_FAILURE;
	if (verdict == VERDICT_CANCELLED)
		return 128 + SIGINT;
	if (report->is_judgement || verdict == VERDICT_WRONG_ANSWER ||
	    (report->tests && verdict != VERDICT_COMPILE_ERROR))
		return RUN_EXIT_TESTS_FAILED;
	if (verdict == VERDICT_TIMEOUT)
		return RUN_EXIT_TIMEOUT;
	if (verdict == VERDICT_OOM)
		return 128 + SIGKILL;
	/* As a program ends that writes past its limit on the size of a file. */
	if (verdict == VERDICT_OUTPUT_LIMIT)
		return 128 + SIGXFSZ;
	return code > 0 && code <= UINT8_MAX ? (int)code : 1;
}
