/* A result as the API gives it. */
#include <signal.h>
#include <string.h>

#include "base/alloc.h"
#include "base/utf8.h"
#include "job/result.h"

static const struct stream {
	const char *text;
	const char *base64;
} streams[] = { { "stdout", "stdout_base64" }, { "stderr", "stderr_base64" } };

static void add_stream(cJSON *object, const struct stream *stream, struct slice bytes)
{
	json_add_bytes(object, stream->text, stream->base64, bytes);
}

static void add_signal(cJSON *object, int number)
{
	const char *name = sigabbrev_np(number);
	auto_free char *text = name ? xasprintf("SIG%s", name) : xasprintf("SIG%d", number);
	json_add_text(object, "signal", text);
}

static void add_difference(cJSON *object, const struct difference *difference)
{
	cJSON *json = cJSON_AddObjectToObject(object, "difference");
	json_add_int(json, "line", (int64_t)difference->line);
	json_add_int(json, "column", (int64_t)difference->column);
	json_add_slice(json, "expected", buf_slice(&difference->expected));
	json_add_slice(json, "actual", buf_slice(&difference->actual));
	json_add_text(json, "message", difference_message(difference->kind));
}

static void add_run(cJSON *object, const struct run_result *run)
{
	add_stream(object, &streams[0], buf_slice(&run->stdout_bytes));
	add_stream(object, &streams[1], buf_slice(&run->stderr_bytes));
	json_add_int(object, "exit_code", run->exit_code);
	if (run->signal)
		add_signal(object, run->signal);
	json_add_int(object, "time_used", run->wall_ns);
	json_add_int(object, "cpu_time_used", run->cpu_ns);
	json_add_int(object, "memory_used_bytes", run->memory_bytes);
	cJSON_AddBoolToObject(object, "timeout", run->timeout);
	cJSON_AddBoolToObject(object, "oom", run->oom);
	cJSON_AddBoolToObject(object, "output_truncated", run->output_truncated);
	if (run->verdict == VERDICT_WRONG_ANSWER)
		add_difference(object, &run->difference);
}

cJSON *test_result_json(const struct test_result *test)
{
	cJSON *json = cJSON_CreateObject();
	json_add_text(json, "name", test->name);
	json_add_text(json, "verdict", verdict_name(test->run.verdict));
	add_run(json, &test->run);
	return json;
}

static void add_tests(cJSON *object, const struct job_result *result)
{
	cJSON *tests = cJSON_AddArrayToObject(object, "tests");
	int64_t passed = 0;
	for (size_t i = 0; i < result->test_count; i++) {
		cJSON_AddItemToArray(tests, test_result_json(&result->tests[i]));
		passed += result->tests[i].run.verdict == VERDICT_OK;
	}
	json_add_int(object, "passed", passed);
	json_add_int(object, "total", (int64_t)result->test_count);
}

static void add_files(cJSON *object, const struct job_result *result)
{
	cJSON *files = cJSON_AddObjectToObject(object, "files");
	for (size_t i = 0; i < result->file_count; i++)
		json_add_base64(cJSON_AddObjectToObject(files, result->files[i].path), "base64",
				buf_slice(&result->files[i].content));
	cJSON_AddBoolToObject(object, "files_truncated", result->files_truncated);
}

void result_print(struct buf *out, const struct job_result *result)
{
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_text(json, "id", result->id);
	json_add_text(json, "verdict", verdict_name(result->run.verdict));
	add_run(json, &result->run);
	if (result->run.verdict == VERDICT_INTERNAL_ERROR)
		json_add_text(json, "error", result->cause);
	if (result->compiled)
		add_run(cJSON_AddObjectToObject(json, "compile"), &result->compile);
	if (result->test_count)
		add_tests(json, result);
	if (result->files_wanted)
		add_files(json, result);
	json_print(out, json);
}

static void abridge_run(cJSON *run, size_t max_bytes)
{
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++) {
		auto_buf struct buf bytes = { 0 };
		json_get_bytes(&bytes, run, streams[i].text, streams[i].base64);
		if (bytes.len <= max_bytes)
			continue;
		cJSON_DeleteItemFromObjectCaseSensitive(run, streams[i].text);
		cJSON_DeleteItemFromObjectCaseSensitive(run, streams[i].base64);
		add_stream(run, &streams[i], utf8_cut(buf_slice(&bytes), max_bytes));
	}
}

void result_json_abridge(cJSON *result, size_t max_bytes)
{
	abridge_run(result, max_bytes);
	abridge_run(json_get(result, "compile"), max_bytes);
	cJSON_DeleteItemFromObjectCaseSensitive(result, "tests");
	cJSON_DeleteItemFromObjectCaseSensitive(result, "files");
}
