/* Piston's table of runtimes, and what its requests and results become. */
#include "api/piston/answer.h"
#include "api/piston/request.h"
#include "unit.h"

static const struct settings settings = { .docker_timeout_ms = 5000,
					  .docker_memory_limit = 128 * MIB,
					  .docker_tmpfs_size_mb = 8,
					  .docker_pids_limit = 8,
					  .worker_memory_mb = 1024,
					  .max_output_bytes = 1000,
					  .max_judged_output_mb = 1 };
static struct languages languages;
static struct id_table table;
static struct announced_language workers_have[] = {
	{ (char[]){ "c" }, (char[]){ "gcc (Debian 12.2.0-14) 12.2.0" } },
	{ (char[]){ "node" }, (char[]){ "v22.08" } },
	{ (char[]){ "deno" }, (char[]){ "2.5.1.7" } },
};
static const struct announced_languages announced = { workers_have, ARRAY_SIZE(workers_have) };
static const struct piston_catalogue catalogue = { &table, &announced };

static int parse_table(const char *text, struct id_table *out, struct error *err)
{
	auto_free char *json = with_double_quotes(text);
	return id_table_parse(slice_of(json), &languages, out, err);
}

static int set_up(UNUSED void **state)
{
	auto_free char *json = with_double_quotes(
		"{'c': {'image': 'i', 'filename': 'm.c', 'run_command': 'r', 'max_timeout_ms': "
		"9000,"
		" 'max_memory_mb': 256, 'compile_command': 'cc {entry} {compile_args}',"
		" 'compile_timeout_ms': 15000, 'compile_memory_mb': 512},"
		"'node': {'image': 'i', 'filename': 'm.js', 'run_command': 'r {entry}'},"
		"'deno': {'image': 'i', 'filename': 'm.ts', 'run_command': 'r {entry}'},"
		"'unbuilt': {'image': 'i', 'filename': 'm.js', 'run_command': 'r {entry}'}}");
	return languages_parse(slice_of(json), &settings, &languages, NULL) ||
	       parse_table("{'format': 1, 'languages': ["
			   "{'name': 'gone', 'runs_on': ['unknown']},"
			   "{'name': 'later', 'runs_on': ['unbuilt']},"
			   "{'name': 'c', 'runs_on': ['c'], 'compiled': true},"
			   "{'name': 'js', 'runs_on': ['unbuilt', 'node'], 'any_name': true},"
			   "{'name': 'js', 'runs_on': ['deno'], 'piston_version': '1.32.3',"
			   " 'runtime': 'deno', 'aliases': ['deno-js'], 'extension': '.js'}]}",
			   &table, NULL);
}

static int tear_down(UNUSED void **state)
{
	id_table_free(&table);
	languages_free(&languages);
	return 0;
}

static void translate(const char *language, const char *files, const char *more,
		      struct job_spec *out)
{
	auto_free char *body = xasprintf("{'language': '%s', 'version': '*', 'files': [%s]%s}",
					 language, files, more);
	auto_free char *json = with_double_quotes(body);
	struct piston_runtime runtime;
	struct error err;
	if (piston_request_to_spec(slice_of(json), &(struct request_rules){ &settings, &languages },
				   &catalogue, out, &runtime, &err) < 0)
		fail_msg("%s", err.message);
}

TEST(only_what_a_worker_has_is_listed_with_a_version_in_three_parts)
{
	auto_json cJSON *json = piston_list_runtimes(&catalogue);
	auto_buf struct buf text = { 0 };
	json_print(&text, json);
	auto_free char *wanted = with_double_quotes(
		"[{'language':'c','version':'12.2.0','aliases':[]},"
		"{'language':'js','version':'22.8.0','aliases':[]},"
		"{'language':'js','version':'2.5.1','aliases':['deno-js'],'runtime':'deno'}]");
	assert_string_equal(buf_text(&text), wanted);
}

TEST(a_version_is_found_in_what_a_tool_says_of_itself)
{
	static const char *const cases[][2] = {
		{ "sqlite3 3.45.1 2024", "3.45.1" }, { "go1.24 linux/amd64", "1.24" },
		{ "OTP 27, erts 15", "27" },	     { "", "0" },
		{ "5.2.15(1)-release", "5.2.15" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(version_number(cases[i][0]).text, cases[i][1]);
}

TEST(a_version_chooses_only_among_runtimes_of_one_name)
{
	static const char *const cases[][2] = {
		{ "*", "node" }, { "18.15.0", "node" }, { "2.5.1", "deno" }, { "1.32.3", "deno" }
	};
	struct piston_runtime runtime;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_true(piston_find_runtime(&catalogue, "js", cases[i][0], &runtime));
		assert_string_equal(runtime.language->id, cases[i][1]);
	}
	assert_false(piston_find_runtime(&catalogue, "later", "*", &runtime));
}

TEST(a_faulty_table_is_refused_with_its_cause)
{
	static const char *const cases[][2] = {
		{ "{'format': 2, 'languages': []}", "\"format\": 1" },
		{ "{'format': 1, 'languages': [{'runs_on': ['c']}, {}]}", "languages[1].runs_on" },
		{ "{'format': 1, 'languages': [{'runs_on': 'c'}]}", "languages[0].runs_on" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_id_table struct id_table faulty = { 0 };
		struct error err;
		assert_int_equal(parse_table(cases[i][0], &faulty, &err), -EINVAL);
		assert_mentions(err.message, cases[i][1]);
	}
}

TEST(the_entry_is_renamed_only_if_it_must_be)
{
	static const char *const cases[][3] = {
		{ "js", "", "file0.code" },    { "js", "main", "main" },
		{ "c", "", "file0.c" },	       { "c", "a.b/main", "a.b/main.c" },
		{ "c", "./my.c", "my.c" },     { "c", "d/.hidden", "d/.hidden.c" },
		{ "deno-js", "a.ts", "a.js" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_free char *file = xasprintf("{'name': '%s', 'content': ''}", cases[i][1]);
		auto_spec struct job_spec spec = { 0 };
		translate(cases[i][0], file, "", &spec);
		assert_string_equal(spec.entry, cases[i][2]);
	}
}

TEST(limits_have_piston_s_defaults_and_are_lowered_to_ours)
{
	static const struct {
		const char *fields;
		int64_t run[3], compile[3];
	} cases[] = {
		{ "", { 3000, 3000, 128 }, { 10000, 10000, 0 } },
		{ ", 'run_timeout': 0, 'run_memory_limit': 0, 'compile_memory_limit': -1",
		  { 3000, 3000, 128 },
		  { 10000, 10000, 0 } },
		{ ", 'run_timeout': 6000.2, 'compile_cpu_time': 12000, 'run_memory_limit': 1048577",
		  { 6001, 6001, 2 },
		  { 12000, 12000, 0 } },
		{ ", 'run_cpu_time': 100, 'compile_timeout': 500, 'compile_memory_limit': 67108864",
		  { 3000, 100, 128 },
		  { 500, 10000, 64 } },
		{ ", 'run_timeout': 1e300, 'run_memory_limit': 1e300, 'compile_timeout': 1e300,"
		  " 'compile_memory_limit': 1e300",
		  { 9000, 9000, 256 },
		  { 15000, 15000, 512 } },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_spec struct job_spec spec = { 0 };
		translate("c", "{'content': ''}", cases[i].fields, &spec);
		const int64_t run[] = { spec.limits.wall_ms, spec.limits.cpu_ms,
					spec.limits.memory_mb };
		const int64_t compile[] = { spec.steps.compile_wall_ms, spec.steps.compile_cpu_ms,
					    spec.steps.compile_memory_mb };
		assert_memory_equal(run, cases[i].run, sizeof(run));
		assert_memory_equal(compile, cases[i].compile, sizeof(compile));
	}
}

static struct answer answer_for(struct job_result *result, const char *context)
{
	auto_free char *json = with_double_quotes(context);
	struct answer answer = { 0 };
	const struct job_record record = { .result = result };
	piston_answer_waiter(&answer, &(struct waiter){ .context = slice_of(json),
							.record = result ? &record : NULL });
	return answer;
}

TEST(a_failure_of_the_engine_is_a_500_without_a_body)
{
	auto_result struct job_result failed = { 0 };
	result_fail(&failed, "the sandbox broke");
	struct job_result *const results[] = { &failed, NULL };
	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		auto_answer struct answer answer = answer_for(results[i], "{}");
		assert_int_equal(answer.status, 500);
		assert_int_equal(answer.content.len, 0);
	}
}

TEST(a_compiler_that_piston_lacks_reports_in_run)
{
	auto_result struct job_result result = { .compiled = true, .compile.exit_code = 1 };
	result.run.verdict = result.compile.verdict = VERDICT_COMPILE_ERROR;
	buf_add_text(&result.compile.stderr_bytes, "oops");
	auto_answer struct answer answer = answer_for(&result, "{'compiled': false}");
	auto_json cJSON *json = NULL;
	assert_int_equal(json_parse(buf_slice(&answer.content), &json, NULL), 0);
	assert_int_equal(cJSON_GetArraySize(json), 1);
	assert_string_equal(json_get_text(json_get(json, "run"), "stderr", ""), "oops");
	assert_int_equal(json_get_int(json_get(json, "run"), "code", 0), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_what_a_worker_has_is_listed_with_a_version_in_three_parts),
		cmocka_unit_test(a_version_is_found_in_what_a_tool_says_of_itself),
		cmocka_unit_test(a_version_chooses_only_among_runtimes_of_one_name),
		cmocka_unit_test(a_faulty_table_is_refused_with_its_cause),
		cmocka_unit_test(the_entry_is_renamed_only_if_it_must_be),
		cmocka_unit_test(limits_have_piston_s_defaults_and_are_lowered_to_ours),
		cmocka_unit_test(a_failure_of_the_engine_is_a_500_without_a_body),
		cmocka_unit_test(a_compiler_that_piston_lacks_reports_in_run),
	};
	return cmocka_run_group_tests(tests, set_up, tear_down);
}
