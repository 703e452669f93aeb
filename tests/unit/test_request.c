/* languages.json and requests. The JSON here is written with ' for ". */
#include "api/cee/request/request.h"
#include "base/alloc.h"
#include "unit.h"

#define ENTRY "'image':'i','filename':'main.c','run_command':'./a'"

static const struct settings settings = { .docker_timeout_ms = 5000,
					  .docker_memory_limit = 128 * MIB,
					  .docker_tmpfs_size_mb = 64,
					  .docker_pids_limit = 128,
					  .max_judged_output_mb = 256 };
static struct languages languages;

static int parse_languages(const char *text, struct languages *out, struct error *err)
{
	auto_free char *json = with_double_quotes(text);
	return languages_parse(slice_of(json), &settings, out, err);
}

/* Of the last request that was parsed. */
static struct strv warnings;

static int parse(const char *fields, struct job_spec *out, struct error *err)
{
	auto_free char *text = xasprintf("{'language':'GCC',%s}", fields);
	auto_free char *json = with_double_quotes(text);
	strv_free(&warnings);
	struct request_rules rules = { .settings = &settings, .languages = &languages };
	return request_to_spec(slice_of(json), &rules, out, &warnings, err);
}

static struct job_spec accepted(const char *fields)
{
	struct job_spec spec = { 0 };
	struct error err;
	if (parse(fields, &spec, &err) < 0) {
		print_error("%s\n", err.message);
		abort();
	}
	return spec;
}

#define assert_content(spec, content, wanted)                                                      \
	assert_true(slice_equal(spec_content(spec, content), wanted))

static int set_up(UNUSED void **state)
{
	return parse_languages("{'c':{" ENTRY ",'aliases':['gcc'],'header_extensions':['.h']}}",
			       &languages, NULL);
}

static int tear_down(UNUSED void **state)
{
	languages_free(&languages);
	strv_free(&warnings);
	return 0;
}

TEST(a_faulty_language_names_entry_and_field)
{
	static const char *const cases[][2] = {
		{ "{'c':{'image':'i','filename':'a.c'}}", "entry \"c\": run_command is required" },
		{ "{'c':{" ENTRY ",'memory_mb':'lots'}}", "entry \"c\": memory_mb" },
		{ "{'c':{" ENTRY ",'env':{'A=':'b'}}}", "entry \"c\": env.A=" },
		{ "{'c':{" ENTRY ",'extensions':['c']}}", "entry \"c\": extensions[0]" },
		{ "{'c':{'image':'i','filename':'../a','run_command':'a'}}", "\"c\": filename" },
		{ "{'c':{" ENTRY "},'d':{" ENTRY ",'aliases':['C']}}", "entry \"d\": aliases[0]" },
		{ "{'c d':{" ENTRY "}}", "an id is" },
		{ "{'c':[]}", "must be an object" },
		{ "{}", "no language" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_languages struct languages parsed = { 0 };
		struct error err;
		assert_int_equal(parse_languages(cases[i][0], &parsed, &err), -EINVAL);
		assert_mentions(err.message, cases[i][1]);
	}
}

TEST(limits_are_clamped_however_they_are_written)
{
	static const struct {
		const char *value;
		int64_t timeout_ms;
	} cases[] = { { "2000", 2000 }, { "'2000'", 2000 }, { "2000.0", 2000 }, { "2e3", 2000 },
		      { "0", 5000 },	{ "null", 5000 },   { "5001", 5000 },	{ "1e300", 5000 } };
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_free char *fields = xasprintf("'code':'x','timeout_ms':%s", cases[i].value);
		auto_spec struct job_spec spec = accepted(fields);
		assert_int_equal(spec.limits.wall_ms, cases[i].timeout_ms);
		assert_int_equal(spec.limits.memory_mb, 128);
	}
}

TEST(source_is_cleaned_and_data_is_not)
{
	auto_spec struct job_spec spec =
		accepted("'code':'\\ufeffa\\r\\nb\\r','stdin':'\\ufeff1\\r\\n\\u0000',"
			 "'files':{'./lib//a.h':'h\\r\\n','d.txt':{'base64':'/w0K'}}");
	assert_content(&spec, spec.files.items[0].content, SLICE("a\nb\r"));
	assert_string_equal(spec.files.items[1].path, "lib/a.h");
	assert_content(&spec, spec.files.items[1].content, SLICE("h\n"));
	assert_content(&spec, spec.files.items[2].content, SLICE("\xff\r\n"));
	assert_content(&spec, spec.input, SLICE("\uFEFF1\r\n\0"));
}

TEST(a_lone_source_file_is_the_entry_point)
{
	auto_spec struct job_spec spec = accepted("'code':'','files':{'x.h':'','prog.c':'p'}");
	assert_string_equal(spec.files.items[1].path, "main.c");
}

TEST(tests_fall_back_on_the_request)
{
	auto_spec struct job_spec spec =
		accepted("'code':'x','stdin':'in','args':['a'],'colour':1,'tests':[{},"
			 "{'name':'n','stdin':'','args':[],'expected_stdout':'','out':''}]");
	const struct spec_test *tests = spec.tests.items;
	assert_true(slice_is(spec_content(&spec, tests[0].input), "in") &&
		    spec_test_args(&spec, &tests[0])->count == 1);
	assert_true(!tests[0].has_expected && tests[1].has_expected);
	assert_true(!tests[1].input.len && !spec_test_args(&spec, &tests[1])->count);
	assert_string_equal(tests[0].name, "1");
	assert_int_equal(warnings.count, 2);
	assert_mentions(warnings.items[1], "tests[1].out");
}

TEST(a_tests_limits_win_over_the_requests)
{
	auto_spec struct job_spec spec =
		accepted("'code':'x','cpu_time_ms':1000,'stack_mb':32,'tests':[{},"
			 "{'cpu_time_ms':100,'stack_mb':8},{'timeout_ms':700}]");
	static const int64_t wanted[][3] = { { 1000, 4000, 32 },
					     { 100, 1300, 8 },
					     { 1000, 700, 32 } };
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		const struct limits *limits = &spec.tests.items[i].limits;
		assert_int_equal(limits->cpu_ms, wanted[i][0]);
		assert_int_equal(limits->wall_ms, wanted[i][1]);
		assert_int_equal(limits->stack_mb, wanted[i][2]);
	}
}

TEST(output_is_line_buffered_unless_cpu_time_is_judged)
{
	static const struct {
		const char *fields;
		bool line_buffered;
	} cases[] = { { "'code':'x'", true },
		      { "'code':'x','line_buffered':false", false },
		      { "'code':'x','cpu_time_ms':1", false },
		      { "'code':'x','tests':[{'cpu_time_ms':1}]", false },
		      { "'code':'x','cpu_time_ms':1,'live':true", true },
		      { "'code':'x','cpu_time_ms':1,'line_buffered':true", true } };
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_spec struct job_spec spec = accepted(cases[i].fields);
		assert_int_equal(!spec.fully_buffered, cases[i].line_buffered);
	}
}

TEST(unknown_fields_crowd_out_no_other_warning)
{
	auto_buf struct buf fields = { 0 };
	for (int i = 0; i < 100; i++)
		buf_printf(&fields, "'unknown%d':0,", i);
	buf_add_text(&fields, "'code':'x','memory_mb':129");
	auto_spec struct job_spec spec = accepted(buf_text(&fields));
	assert_mentions(warnings.items[0], "memory_mb was lowered to 128");
	assert_mentions(warnings.items[warnings.count - 1], "left out");
}

TEST(a_command_may_have_any_line_end)
{
	auto_spec struct job_spec spec = accepted("'code':'x','run_command':'a\\r\\nb\\r\\n'");
	assert_string_equal(spec.run_command, "a\nb");
}

TEST(a_bad_request_names_the_field)
{
	static const char *const cases[][2] = {
		{ "'stdin':''", "code or files" },
		{ "'code':1", "code must be a string" },
		{ "'code':{'base64':'//5hAA=='}", "code is UTF-16" },
		{ "'files':{'/a.c':''}", "files[\"/a.c\"]: the path is absolute" },
		{ "'files':{'a/../../b.c':''}", "climbs out" },
		{ "'files':{'a\\u0000.c':''}", "control character" },
		{ "'files':{'a/':''}", "names no file" },
		{ "'files':{'a.c':'','b.c':''}", "no entry point" },
		{ "'code':'x','files':{'./main.c':''}", "given twice" },
		{ "'code':'x','files':{'a':'','a/b':''}", "both a file and a folder" },
		{ "'files':{'main.c/a.c':''}", "both a file and a folder" },
		{ "'code':'x','timeout_ms':-1", "timeout_ms" },
		{ "'code':'x','memory_mb':1.5", "memory_mb" },
		{ "'code':'x','args':['a',null]", "args[1]" },
		{ "'code':'x','args':['\\u0000']", "args[0] must not hold a NUL" },
		{ "'code':'x','tests':[{},{'stdin':{'base64':'!'}}]", "tests[1].stdin" },
		{ "'code':'x','tests':[1]", "tests[0] must be an object" },
		{ "'code':'x','compare':'fuzzy'", "compare" },
		{ "'code':'x','tolerance':-1", "tolerance" },
		{ "'code':'x','output_files':['*','../*']", "output_files[1]" },
		{ "'code':'x','live':'soon'", "live" },
		{ "'code':'x','cpu_time_ms':-1", "cpu_time_ms" },
		{ "'code':'x','tests':[{'stack_mb':'deep'}]", "tests[0].stack_mb" },
		{ "'code':'x','tests':[{'files':{'../a':''}}]", "tests[0].files" },
		{ "'code':'x','entry':'../a.c'", "entry" },
		{ "'files':{'a.c':''},'entry':'b.c'", "no such file" },
		{ "'files':{'a/main.c':'','b/main.c':''}", "no entry point" },
		{ "'code':'x','compile_args':'-O2'", "compile_args" },
		{ "'code':'x','run_command':['a']", "run_command" },
		{ "'code':'x','env':{'A=B':''}", "env" },
		{ "'code':'x','env':{'CEE_MEMORY_MB':'1'}", "cee's own" },
		{ "'code':'x','compile_only':['/*']", "compile_only[0]" },
		{ "'code':'x','return_output':'some'", "return_output" },
		{ "'code':'x','expected_output':'1','expected_stdout':'2'", "differ" },
		{ "'code':'x','expected_output':'1','tests':[{}]", "beside tests" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_spec struct job_spec spec = { 0 };
		struct error err;
		assert_int_equal(parse(cases[i][0], &spec, &err), -EINVAL);
		assert_mentions(err.message, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_faulty_language_names_entry_and_field),
		cmocka_unit_test(limits_are_clamped_however_they_are_written),
		cmocka_unit_test(source_is_cleaned_and_data_is_not),
		cmocka_unit_test(a_lone_source_file_is_the_entry_point),
		cmocka_unit_test(tests_fall_back_on_the_request),
		cmocka_unit_test(a_tests_limits_win_over_the_requests),
		cmocka_unit_test(output_is_line_buffered_unless_cpu_time_is_judged),
		cmocka_unit_test(unknown_fields_crowd_out_no_other_warning),
		cmocka_unit_test(a_command_may_have_any_line_end),
		cmocka_unit_test(a_bad_request_names_the_field),
	};
	return cmocka_run_group_tests(tests, set_up, tear_down);
}
