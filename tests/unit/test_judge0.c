/* Judge0's encodings, limits and statuses, where no engine is needed to see them. */
#include "api/judge0/answer.h"
#include "api/judge0/body.h"
#include "judge0_example.h"
#include "unit.h"

static void assert_json(cJSON *made, const char *wanted_with_apostrophes)
{
	auto_json cJSON *json = made;
	auto_buf struct buf printed = { 0 };
	json_print(&printed, json);
	auto_free char *wanted = with_double_quotes(wanted_with_apostrophes);
	assert_string_equal(buf_text(&printed), wanted);
}

static void translate(const char *body, struct job_spec *spec)
{
	auto_free char *text = with_double_quotes(body);
	auto_json cJSON *json = NULL;
	assert_int_equal(json_parse(slice_of(text), &json, NULL), 0);
	auto_judge0_request struct judge0_request request = { 0 };
	judge0_example_translate(json, false, &request, spec);
	assert_null(request.faults);
}

TEST(base64_is_read_leniently_and_written_in_lines)
{
	static const char *const cases[][2] = {
		{ "aGk=", "hi" },     { "aGk", "hi" },	  { "a\r\nG *k\xff", "hi" },
		{ "aGk=aGk=", "hi" }, { "aGkhx", "hi!" }, { "=aGk", "hi" },
		{ "!", "" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_buf struct buf bytes = { 0 };
		judge0_decode_base64(&bytes, slice_of(cases[i][0]));
		assert_bytes(&bytes, slice_of(cases[i][1]));
	}
	static const char zeroes[46];
	assert_json(judge0_text((struct slice){ zeroes, sizeof(zeroes) }, true),
		    "'AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\\nAA==\\n'");
}

TEST(times_are_strings_without_trailing_zeros)
{
	assert_json(judge0_seconds(0), "'0.0'");
	assert_json(judge0_seconds(170), "'0.17'");
	assert_json(judge0_seconds(10002), "'10.002'");
	assert_json(judge0_seconds(20000), "'20.0'");
	assert_json(judge0_moment(1733764975662999), "'2024-12-09T17:22:55.662Z'");
}

TEST(limits_are_rounded_up_and_held_to_the_ceiling_and_0_is_the_most)
{
	auto_spec struct job_spec spec = { 0 };
	translate("{'language_id':'50','source_code':'x','memory_limit':'2049.0','cpu_time_limit':"
		  "1e-9}",
		  &spec);
	assert_true(spec.limits.memory_mb == 3 && spec.limits.cpu_ms == 1);
	spec_free(&spec);
	translate("{'language_id':50,'source_code':'x','memory_limit':512000,'cpu_time_limit':0,"
		  "'max_file_size':0,'stack_limit':0}",
		  &spec);
	assert_true(spec.limits.memory_mb == 256 && spec.limits.cpu_ms == 15000);
	assert_true(spec.limits.output_bytes == 4 * MIB && spec.limits.stack_mb == 125);
}

TEST(options_reach_the_sandbox_as_an_argument_and_never_as_a_command)
{
	auto_spec struct job_spec spec = { 0 };
	translate("{'language_id':50,'source_code':'x','compiler_options':'-O2;`id` $(a) {entry}'}",
		  &spec);
	assert_string_equal(spec.compile_command, "eval \"set -- $1\"; exec cc {entry} \"$@\"");
	assert_string_equal(spec.compile_args.items[0], "-O2id (a) {entry}");
	assert_null(spec.run_command);
}

TEST(a_language_whose_commands_name_no_entry_keeps_its_own_file_name)
{
	auto_spec struct job_spec spec = { 0 };
	translate("{'language_id':71,'source_code':'x','command_line_arguments':'a'}", &spec);
	assert_string_equal(spec.files.items[0].path, "m.py");
}

TEST(a_form_that_is_cut_short_is_refused)
{
	struct slice type = SLICE("Multipart/Form-Data; boundary=\"b\"");
	struct slice body = SLICE("--b\r\nContent-Disposition: form-data; name=\"stdin\"; "
				  "filename=\"x\"\r\n\r\n1\r\n\r\n--b--");
	cJSON *json = NULL;
	for (size_t len = 1; len < body.len; len++)
		assert_int_equal(judge0_parse_body(type, slice_at(body, 0, len), &json, NULL),
				 -EINVAL);
	assert_int_equal(judge0_parse_body(type, body, &json, NULL), 0);
	assert_json(json, "{'stdin':'1\\r\\n'}");
}

static cJSON *show(struct job_result *result, const char *query)
{
	struct judge0_view view;
	assert_int_equal(judge0_view_read(slice_of(query), &view, NULL), 0);
	const struct job_record record = { .verdict = "ended", .error = "why", .result = result };
	return judge0_submission_to_json(&record, SLICE(""), view);
}

TEST(the_figures_are_the_means_of_the_runs_that_there_were)
{
	struct test_result tests[] = {
		{ .run = { .cpu_ns = 100000000, .memory_bytes = 4 * KIB } },
		{ .run = { VERDICT_WRONG_ANSWER, .cpu_ns = 300000000, .memory_bytes = 8 * KIB } },
		{ .run = { VERDICT_SKIPPED } },
	};
	struct job_result result = { .run = tests[1].run, .tests = tests, .test_count = 3 };
	assert_json(show(&result, "fields=time,memory,status_id"),
		    "{'time':'0.2','memory':6,'status_id':4}");
}

TEST(a_slow_compiler_and_a_fault_of_the_engine_have_their_statuses)
{
	struct job_result result = { .run.verdict = VERDICT_COMPILE_ERROR,
				     .compile.timeout = true };
	assert_json(show(&result, "fields=compile_output,status_id,exit_code"),
		    "{'compile_output':'Compilation time limit "
		    "exceeded.','status_id':6,'exit_code':null}");
	result = (struct job_result){ .run.verdict = VERDICT_INTERNAL_ERROR };
	assert_json(show(&result, "fields=message,status_id,time"),
		    "{'time':null,'message':'why','status_id':13}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(base64_is_read_leniently_and_written_in_lines),
		cmocka_unit_test(times_are_strings_without_trailing_zeros),
		cmocka_unit_test(limits_are_rounded_up_and_held_to_the_ceiling_and_0_is_the_most),
		cmocka_unit_test(options_reach_the_sandbox_as_an_argument_and_never_as_a_command),
		cmocka_unit_test(a_language_whose_commands_name_no_entry_keeps_its_own_file_name),
		cmocka_unit_test(a_form_that_is_cut_short_is_refused),
		cmocka_unit_test(the_figures_are_the_means_of_the_runs_that_there_were),
		cmocka_unit_test(a_slow_compiler_and_a_fault_of_the_engine_have_their_statuses),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
