#include "client/run_request.h"

#include <poll.h>
#include <string.h>

#include "base/io.h"
#include "base/utf8.h"
#include "client/local_files.h"
#include "client/local_terminal.h"
#include "client/run_sources.h"
#include "client/run_tests.h"

enum field_kind {
	FIELD_LIMIT,
	FIELD_FLAG,
	FIELD_TEXT,
	FIELD_WORDS
};

#define AT(member) offsetof(struct run_options, member)

/* The options that go into the request as they are. One that was not given is not sent. */
static const struct request_field {
	const char *name;
	enum field_kind kind;
	size_t offset;
} fields[] = {
	{ "timeout_ms", FIELD_LIMIT, AT(timeout_ms) },
	{ "cpu_time_ms", FIELD_LIMIT, AT(cpu_time_ms) },
	{ "memory_mb", FIELD_LIMIT, AT(memory_mb) },
	{ "stack_mb", FIELD_LIMIT, AT(stack_mb) },
	{ "address_space_mb", FIELD_LIMIT, AT(address_space_mb) },
	{ "max_processes", FIELD_LIMIT, AT(max_processes) },
	{ "max_file_bytes", FIELD_LIMIT, AT(max_file_bytes) },
	{ "output_limit_bytes", FIELD_LIMIT, AT(output_limit_bytes) },
	{ "stdin_open", FIELD_FLAG, AT(interactive) },
	{ "merge_stderr", FIELD_FLAG, AT(merge_stderr) },
	{ "line_buffered", FIELD_FLAG, AT(line_buffered) },
	{ "ignore_case", FIELD_FLAG, AT(ignore_case) },
	{ "stop_on_failure", FIELD_FLAG, AT(stop_on_failure) },
	{ "compile_command", FIELD_TEXT, AT(compile_command) },
	{ "run_command", FIELD_TEXT, AT(run_command) },
	{ "compare", FIELD_TEXT, AT(compare) },
	{ "return_output", FIELD_TEXT, AT(return_output) },
	{ "report", FIELD_TEXT, AT(report) },
	{ "callback_url", FIELD_TEXT, AT(callback_url) },
	{ "args", FIELD_WORDS, AT(args) },
	{ "compile_args", FIELD_WORDS, AT(compile_args) },
	{ "interpreter_args", FIELD_WORDS, AT(interpreter_args) },
	{ "compile_only", FIELD_WORDS, AT(compile_only) },
	{ "output_files", FIELD_WORDS, AT(output_globs) },
};

static int add_stdin(cJSON *request, struct error *err)
{
	auto_buf struct buf bytes = { 0 };
	int rc;
	/* Some parents hand over a pipe that does not block. */
	while ((rc = io_read_all(STDIN_FILENO, LOCAL_MAX_BYTES - bytes.len, &bytes)) == -EAGAIN)
		poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, -1);
	/* Under nohup, stdin is open for writing only. */
	if (rc < 0 && rc != -EBADF)
		return error_set(err, rc, "cannot read stdin: %s", strerror(-rc));
	if (bytes.len > 0)
		local_add_content(request, "stdin", buf_slice(&bytes));
	return 0;
}

static int check_text(const char *text, struct error *err)
{
	return utf8_valid(slice_of(text)) ? 0 : error_set(err, EINVAL, "\"%s\" is not UTF-8", text);
}

static int add_words(cJSON *request, const char *name, const struct strv *words, struct error *err)
{
	for (size_t i = 0; i < words->count; i++)
		if (check_text(words->items[i], err) < 0)
			return -EINVAL;
	if (words->count)
		json_add_strings(request, name, words);
	return 0;
}

static int add_field(cJSON *request, const struct request_field *field, const void *value,
		     struct error *err)
{
	if (field->kind == FIELD_WORDS)
		return add_words(request, field->name, value, err);
	if (field->kind == FIELD_LIMIT && *(const int64_t *)value)
		json_add_int(request, field->name, *(const int64_t *)value);
	if (field->kind == FIELD_FLAG && *(const bool *)value)
		cJSON_AddTrueToObject(request, field->name);
	const char *text = field->kind == FIELD_TEXT ? *(const char *const *)value : NULL;
	if (text)
		json_add_text(request, field->name, text);
	return check_text(text, err);
}

static int add_env(cJSON *request, const struct strv *assignments, struct error *err)
{
	cJSON *env = assignments->count ? cJSON_AddObjectToObject(request, "env") : NULL;
	for (size_t i = 0; i < assignments->count; i++) {
		if (check_text(assignments->items[i], err) < 0)
			return -EINVAL;
		struct slice value = slice_of(assignments->items[i]), before = { 0 };
		slice_split(&value, '=', &before);
		auto_free char *name = slice_dup(before);
		cJSON_DeleteItemFromObjectCaseSensitive(env, name);
		json_add_slice(env, name, value);
	}
	return 0;
}

static int add_settings(cJSON *request, const struct run_options *options, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (add_field(request, &fields[i], (const char *)options + fields[i].offset, err) <
		    0)
			return -EINVAL;
	if (options->tolerance >= 0)
		cJSON_AddNumberToObject(request, "tolerance", options->tolerance);
	if (options->interactive && local_terminal_is_present())
		cJSON_AddItemToObject(request, "terminal", local_terminal_size());
	if (!options->json)
		cJSON_AddTrueToObject(request, "live");
	/*
	 * A live job is line-buffered by default. But grading is live only for the table's rows,
	 * and a write for each line would count against the CPU limit.
	 */
	bool is_timed_grading = run_options_have_tests(options) && options->cpu_time_ms;
	if (options->no_line_buffered || (is_timed_grading && !options->line_buffered))
		cJSON_AddFalseToObject(request, "line_buffered");
	return add_env(request, &options->env, err);
}

int run_request_build(const struct run_options *options, const cJSON *languages, cJSON **out,
		      struct error *err)
{
	auto_json cJSON *request = cJSON_CreateObject();
	auto_strv struct strv test_files = { 0 };
	int rc = add_settings(request, options, err);
	if (rc == 0)
		rc = run_tests_add(request, options, &test_files, err);
	if (rc == 0)
		rc = run_sources_add(request, options, languages, &test_files, err);
	if (rc == 0 && !options->test_dirs.count && !options->no_stdin && !options->interactive &&
	    !isatty(STDIN_FILENO))
		rc = add_stdin(request, err);
	if (rc == 0)
		*out = TAKE_PTR(request);
	return rc;
}
