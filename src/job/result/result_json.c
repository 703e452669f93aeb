#include "job/result/result_json.h"

#include <signal.h>
#include <string.h>

#include "base/alloc.h"
#include "base/base64.h"

static const char *const limit_names[] = {
	[PASSED_CPU] = "cpu",	    [PASSED_WALL] = "wall", [PASSED_MEMORY] = "memory",
	[PASSED_OUTPUT] = "output", [PASSED_JOB] = "job",
};

char *signal_name(int number)
{
	const char *name = sigabbrev_np(number);
	return name ? xasprintf("SIG%s", name) : xasprintf("SIG%d", number);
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

static void add_stream_order(cJSON *object, const struct buf *order)
{
	cJSON *array = cJSON_AddArrayToObject(object, "stream_order");
	uint32_t piece_len;
	for (size_t at = 0; at < order->len; at += sizeof(piece_len)) {
		memcpy(&piece_len, order->data + at, sizeof(piece_len));
		cJSON_AddItemToArray(array, json_int(piece_len));
	}
}

static void add_limits(cJSON *object, const struct run_limits *limits)
{
	cJSON *json = cJSON_AddObjectToObject(object, "limits");
	json_add_int(json, "timeout_ms", limits->wall_ms);
	if (limits->cpu_ms)
		json_add_int(json, "cpu_time_ms", limits->cpu_ms);
	json_add_int(json, "memory_mb", limits->memory_mb);
}

static void add_run(cJSON *object, const struct run_result *run)
{
	json_add_bytes(object, "stdout", "stdout_base64", buf_slice(&run->stdout_bytes));
	json_add_bytes(object, "stderr", "stderr_base64", buf_slice(&run->stderr_bytes));
	json_add_int(object, "exit_code", run->exit_code);
	if (run->signal) {
		auto_free char *name = signal_name(run->signal);
		json_add_text(object, "signal", name);
	}
	json_add_int(object, "time_used", run->wall_ns);
	json_add_int(object, "cpu_time_used", run->cpu_ns);
	json_add_int(object, "memory_used_bytes", run->memory_bytes);
	if (run->limits.wall_ms)
		add_limits(object, &run->limits);
	if (run->limit)
		json_add_text(object, "limit", limit_names[run->limit]);
	cJSON_AddBoolToObject(object, "timeout", run->timeout);
	cJSON_AddBoolToObject(object, "oom", run->oom);
	cJSON_AddBoolToObject(object, "output_truncated", run->output_truncated);
	if (run->verdict == VERDICT_WRONG_ANSWER && run->difference.line)
		add_difference(object, &run->difference);
	if (run->stderr_passed_limit)
		cJSON_AddTrueToObject(object, "stderr_passed_limit");
	if (run->stream_order.len)
		add_stream_order(object, &run->stream_order);
}

static void add_files(cJSON *object, const struct result_files *files, bool abridged)
{
	if (!files->wanted)
		return;
	cJSON *json = abridged ? NULL : cJSON_AddObjectToObject(object, "files");
	for (size_t i = 0; i < files->count; i++)
		json_add_base64(cJSON_AddObjectToObject(json, files->items[i].path), "base64",
				buf_slice(&files->items[i].content));
	cJSON_AddBoolToObject(object, "files_truncated", files->truncated);
}

cJSON *test_result_to_json(const struct test_result *test)
{
	cJSON *json = cJSON_CreateObject();
	json_add_text(json, "name", test->name);
	json_add_text(json, "verdict", verdict_name(test->run.verdict));
	add_run(json, &test->run);
	if (test->message.len)
		json_add_slice(json, "message", buf_slice(&test->message));
	if (test->score.given)
		cJSON_AddNumberToObject(json, "score", test->score.value);
	if (test->reused)
		cJSON_AddTrueToObject(json, "reused");
	add_files(json, &test->files, false);
	return json;
}

static void add_tests(cJSON *object, const struct job_result *result)
{
	if (result->tests) {
		cJSON *tests = cJSON_AddArrayToObject(object, "tests");
		for (size_t i = 0; i < result->test_count; i++)
			cJSON_AddItemToArray(tests, test_result_to_json(&result->tests[i]));
	}
	json_add_int(object, "passed", (int64_t)result->passed_count);
	json_add_int(object, "total", (int64_t)result->test_count);
}

static void add_cases(cJSON *object, const struct report *report)
{
	cJSON *cases = cJSON_AddArrayToObject(object, "cases");
	for (size_t i = 0; i < report->count; i++) {
		const struct report_case *each = &report->cases[i];
		cJSON *json = json_append_object(cases);
		json_add_text(json, "name", each->name);
		json_add_text(json, "suite", each->suite);
		json_add_text(json, "verdict", verdict_name(each->verdict));
		json_add_slice(json, "message", buf_slice(&each->message));
		json_add_int(json, "time_used", each->wall_ns);
	}
	json_add_int(object, "passed", (int64_t)report_count(report, VERDICT_OK));
	json_add_int(object, "total", (int64_t)report->count);
}

static void add_scores(cJSON *object, const struct job_result *result)
{
	cJSON_AddNumberToObject(object, "score", result->score.value);
	cJSON *groups = result->group_count ? cJSON_AddArrayToObject(object, "groups") : NULL;
	for (size_t i = 0; i < result->group_count; i++) {
		cJSON *group = json_append_object(groups);
		json_add_text(group, "name", result->groups[i].name);
		json_add_text(group, "verdict", verdict_name(result->groups[i].verdict));
		cJSON_AddNumberToObject(group, "score", result->groups[i].score);
	}
}

cJSON *result_to_json(const struct job_result *result)
{
	cJSON *json = cJSON_CreateObject();
	json_add_text(json, "id", result->id);
	json_add_text(json, "verdict", verdict_name(result->run.verdict));
	add_run(json, &result->run);
	if (result->run.verdict == VERDICT_INTERNAL_ERROR ||
	    result->run.verdict == VERDICT_CHECKER_ERROR)
		json_add_text(json, "error", result->cause);
	if (result->compiled)
		add_run(cJSON_AddObjectToObject(json, "compile"), &result->compile);
	if (result->compile_cached)
		cJSON_AddTrueToObject(cJSON_GetObjectItemCaseSensitive(json, "compile"), "cached");
	if (result->has_checker)
		add_run(cJSON_AddObjectToObject(json, "checker"), &result->checker);
	if (result->test_count)
		add_tests(json, result);
	if (result->report.wanted)
		add_cases(json, &result->report);
	if (result->report.error)
		json_add_text(json, "report_error", result->report.error);
	if (result->score.given && verdict_judges_program(result->run.verdict))
		add_scores(json, result);
	add_files(json, &result->files, result->abridged);
	return json;
}

void result_encode(struct buf *out, const struct job_result *result)
{
	auto_json cJSON *json = result_to_json(result);
	json_print(out, json);
}

static int read_signal(const cJSON *object)
{
	const char *wanted = json_get_text(object, "signal", NULL);
	for (int number = 1; wanted && number < NSIG; number++) {
		auto_free char *name = signal_name(number);
		if (strcmp(name, wanted) == 0)
			return number;
	}
	return 0;
}

static void read_difference(const cJSON *json, struct difference *out)
{
	out->line = (size_t)json_get_int(json, "line", 0);
	out->column = (size_t)json_get_int(json, "column", 0);
	json_unpack_text(&out->expected, json_get_text(json, "expected", ""));
	json_unpack_text(&out->actual, json_get_text(json, "actual", ""));
	out->kind = difference_kind_of(json_get_text(json, "message", ""));
}

static void read_stream_order(const cJSON *array, struct run_result *out)
{
	bool is_stderr = false;
	for (const cJSON *item = array->child; item; item = item->next, is_stderr = !is_stderr) {
		int64_t len = 0;
		json_to_int(item, &len);
		run_result_note_arrival(out, is_stderr, (uint32_t)len);
	}
}

static void read_run(const cJSON *object, struct run_result *out)
{
	json_get_bytes(&out->stdout_bytes, object, "stdout", "stdout_base64");
	json_get_bytes(&out->stderr_bytes, object, "stderr", "stderr_base64");
	out->exit_code = (int)json_get_int(object, "exit_code", 0);
	out->signal = read_signal(object);
	out->wall_ns = json_get_int(object, "time_used", 0);
	out->cpu_ns = json_get_int(object, "cpu_time_used", 0);
	out->memory_bytes = json_get_int(object, "memory_used_bytes", 0);
	const cJSON *limits = json_get(object, "limits");
	out->limits = (struct run_limits){ json_get_int(limits, "timeout_ms", 0),
					   json_get_int(limits, "cpu_time_ms", 0),
					   json_get_int(limits, "memory_mb", 0) };
	for (size_t i = PASSED_NONE + 1; i < ARRAY_SIZE(limit_names); i++)
		if (strcmp(json_get_text(object, "limit", ""), limit_names[i]) == 0)
			out->limit = (enum passed_limit)i;
	out->timeout = json_get_bool(object, "timeout");
	out->oom = json_get_bool(object, "oom");
	out->output_truncated = json_get_bool(object, "output_truncated");
	if (json_get(object, "difference"))
		read_difference(json_get(object, "difference"), &out->difference);
	out->stderr_passed_limit = json_get_bool(object, "stderr_passed_limit");
	if (json_get(object, "stream_order"))
		read_stream_order(json_get(object, "stream_order"), out);
}

static int read_verdict(const cJSON *object, enum verdict *out, struct error *err)
{
	struct slice name = slice_of(json_get_text(object, "verdict", ""));
	if (slice_is(name, verdict_name(VERDICT_SKIPPED)))
		*out = VERDICT_SKIPPED;
	else if (verdict_parse(name, out) < 0)
		return error_set(err, EPROTO,
				 "a stored result has a verdict that this version lacks");
	return 0;
}

static int read_judged_run(const cJSON *object, struct run_result *out, struct error *err)
{
	read_run(object, out);
	return read_verdict(object, &out->verdict, err);
}

static struct score read_score(const cJSON *object)
{
	struct score score = { 0 };
	score.given = json_to_number(json_get(object, "score"), &score.value) == 0;
	return score;
}

static int read_groups(const cJSON *object, struct job_result *out, struct error *err)
{
	const cJSON *groups = json_get(object, "groups");
	if (!groups)
		return 0;
	out->groups = xcalloc((size_t)cJSON_GetArraySize(groups), sizeof(*out->groups));
	int r = 0;
	for (const cJSON *item = groups->child; item && r == 0; item = item->next) {
		struct group_result *group = &out->groups[out->group_count++];
		group->name = xstrdup(json_get_text(item, "name", ""));
		group->score = read_score(item).value;
		r = read_verdict(item, &group->verdict, err);
	}
	return r;
}

static int read_files(const cJSON *object, struct result_files *out, struct error *err)
{
	out->wanted = json_get(object, "files_truncated");
	out->truncated = json_get_bool(object, "files_truncated");
	const cJSON *files = json_get(object, "files");
	for (const cJSON *item = cJSON_IsObject(files) ? files->child : NULL; item;
	     item = item->next) {
		struct result_file *file = result_files_add(out, item->string);
		if (base64_decode(&file->content, slice_of(json_get_text(item, "base64", ""))) < 0)
			return error_set(err, EPROTO, "a stored result has a damaged file");
	}
	return 0;
}

static int read_tests(const cJSON *object, struct job_result *out, struct error *err)
{
	out->passed_count = (size_t)json_get_int(object, "passed", 0);
	const cJSON *tests = json_get(object, "tests");
	if (!tests) {
		out->test_count = (size_t)json_get_int(object, "total", 0);
		return 0;
	}
	out->tests = xcalloc((size_t)cJSON_GetArraySize(tests), sizeof(*out->tests));
	int r = 0;
	for (const cJSON *item = tests->child; item && r == 0; item = item->next) {
		struct test_result *test = &out->tests[out->test_count++];
		test->name = xstrdup(json_get_text(item, "name", ""));
		json_unpack_text(&test->message, json_get_text(item, "message", ""));
		test->score = read_score(item);
		test->reused = json_get_bool(item, "reused");
		r = read_judged_run(item, &test->run, err);
		if (r == 0)
			r = read_files(item, &test->files, err);
	}
	return r;
}

static int read_cases(const cJSON *cases, struct report *out, struct error *err)
{
	out->wanted = true;
	int r = 0;
	for (const cJSON *item = cases->child; item && r == 0; item = item->next) {
		struct report_case *added = report_add_case(out);
		added->name = xstrdup(json_get_text(item, "name", ""));
		added->suite = xstrdup(json_get_text(item, "suite", ""));
		json_unpack_text(&added->message, json_get_text(item, "message", ""));
		added->wall_ns = json_get_int(item, "time_used", 0);
		r = read_verdict(item, &added->verdict, err);
	}
	return r;
}

int result_decode(struct slice stored, struct job_result *out, struct error *err)
{
	auto_json cJSON *json = NULL;
	if (json_parse_large(stored, &json, err) < 0)
		return error_wrap(err, EPROTO, "a stored result is damaged");
	job_id_parse(slice_of(json_get_text(json, "id", "")), out->id);
	if (json_get(json, "error"))
		out->cause = xstrdup(json_get_text(json, "error", ""));
	out->compiled = json_get(json, "compile");
	if (out->compiled)
		read_run(json_get(json, "compile"), &out->compile);
	out->compile_cached = json_get_bool(json_get(json, "compile"), "cached");
	out->has_checker = json_get(json, "checker");
	if (out->has_checker)
		read_run(json_get(json, "checker"), &out->checker);
	out->score = read_score(json);
	if (json_get(json, "report_error"))
		out->report.error = xstrdup(json_get_text(json, "report_error", ""));
	int r = read_judged_run(json, &out->run, err);
	if (r == 0)
		r = read_groups(json, out, err);
	if (r == 0)
		r = json_get(json, "cases") ? read_cases(json_get(json, "cases"), &out->report, err)
					    : read_tests(json, out, err);
	if (r == 0)
		r = read_files(json, &out->files, err);
	out->abridged =
		(out->test_count && !out->tests) || (out->files.wanted && !json_get(json, "files"));
	return r;
}
