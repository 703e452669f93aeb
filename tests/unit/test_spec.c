/* A spec survives being stored, and one that no front end could have made is refused. */
#include "base/alloc.h"
#include "job/features.h"
#include "job/spec_format.h"
#include "unit.h"

#define LIMITS "'limits':{'wall_ms':1,'memory_mb':1,'stack_mb':1}"
#define DIGEST "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
#define MINIMAL "'format':1,'language':'c'," LIMITS

static void make_example(struct job_spec *spec)
{
	spec->language = xstrdup("c");
	spec->limits = (struct limits){ .wall_ms = 5000, .memory_mb = 64, .stack_mb = 8 };
	spec_need_feature(spec, FEATURE_SPEC);
	spec_add_file(&spec->files, "lib/a.c", spec_add_content(spec, SLICE("\n\0\xff")));
	spec_add_file(&spec->files, "empty", spec_add_content(spec, SLICE("")));
	spec->input = spec_add_content(spec, SLICE("shared input"));
	strv_add(&spec->args, "two\nlines");
	strv_add(&spec->output_files, "out/*");
	spec->comparison = (struct comparison){ COMPARE_FLOAT, 0.25 };
	spec->stop_on_failure = spec->live = true;
	spec_add_test(spec)->name = xstrdup("inherits");
	struct spec_test *test = spec_add_test(spec);
	test->name = xstrdup("own");
	test->has_args = test->has_expected = true;
	test->input = spec_add_content(spec, SLICE(""));
	test->limits.memory_mb = 256;
}

TEST(a_stored_spec_reads_back_the_same)
{
	auto_spec struct job_spec made = { 0 };
	make_example(&made);
	auto_buf struct buf stored = { 0 };
	spec_encode(&stored, &made);

	auto_spec struct job_spec spec = { 0 };
	assert_int_equal(spec_decode(buf_slice(&stored), &spec, NULL), 0);
	assert_true(
		slice_equal(spec_content(&spec, spec.files.items[0].content), SLICE("\n\0\xff")));
	const struct spec_test *tests = spec.tests.items;
	assert_true(slice_is(spec_content(&spec, tests[0].input), "shared input"));
	assert_string_equal(spec_test_args(&spec, &tests[0])->items[0], "two\nlines");
	assert_int_equal(spec_test_args(&spec, &tests[1])->count + tests[1].input.len, 0);
	assert_true(!tests[0].has_expected && tests[1].has_expected);
	assert_true(spec.comparison.mode == COMPARE_FLOAT && spec.comparison.tolerance == 0.25);
	assert_int_equal(spec_largest_memory_mb(&spec), 256);

	auto_buf struct buf again = { 0 };
	spec_encode(&again, &spec);
	assert_bytes(&again, buf_slice(&stored));
}

TEST(blobs_a_checker_and_groups_read_back_the_same)
{
	auto_spec struct job_spec made = { 0 };
	make_example(&made);
	const struct content first = { .len = 5 * MIB * KIB, .blob = digest_hex(SLICE("b")) };
	const struct content second = { .len = 1, .blob = digest_hex(SLICE("a")) };
	made.tests.items[0].input = made.tests.items[1].expected = first;
	made.tests.items[1].group = xstrdup("a/b");
	made.tests.items[1].points = (struct score){ true, 0 };
	spec_add_group(&made, "a")->aggregate = AGGREGATE_MIN;
	made.problem = (struct spec_problem){ xstrdup("sum"), 7 };
	struct job_spec *checker = xcalloc(1, sizeof(*checker));
	*checker = (struct job_spec){ .language = xstrdup("python"), .limits = made.limits };
	spec_add_file(&checker->files, "main.py", spec_add_content(checker, SLICE("exit(42)")));
	spec_add_file(&checker->files, "lib.py", second);
	made.checker = (struct spec_checker){ checker, CHECKER_TESTLIB, true };
	features_note_needs(&made, &(struct language){ .filename = "main.c" });
	auto_buf struct buf stored = { 0 };
	spec_encode(&stored, &made);

	auto_spec struct job_spec spec = { 0 };
	assert_int_equal(spec_decode(buf_slice(&stored), &spec, NULL), 0);
	auto_free char *features = strv_join(&spec.features, " ");
	assert_string_equal(features, "blobs checker interactor language=python limits program "
				      "scores spec tests");
	checker = spec.checker.program;
	assert_true(slice_is(spec_content(checker, checker->files.items[0].content), "exit(42)"));
	assert_true(spec.checker.protocol == CHECKER_TESTLIB && spec.checker.interactive);
	assert_true(!spec.tests.items[0].points.given && spec.tests.items[1].points.given);
	assert_true(spec.tests.items[0].input.len == first.len);
	auto_strv struct strv blobs = { 0 };
	spec_list_blobs(&spec, &blobs);
	assert_int_equal(blobs.count, 2);
	assert_string_equal(blobs.items[0], first.blob.text);
	assert_string_equal(blobs.items[1], second.blob.text);

	auto_buf struct buf again = { 0 };
	spec_encode(&again, &spec);
	assert_bytes(&again, buf_slice(&stored));
}

TEST(a_forged_or_newer_spec_is_refused)
{
	static const char *const cases[][2] = {
		{ "{" MINIMAL "}", NULL },
		{ "{'format':2,'language':'c'," LIMITS "}", "format" },
		{ "{'format':1," LIMITS "}", "no language" },
		{ "{'format':1,'language':'c'}", "limit" },
		{ "{" MINIMAL ",'privileged':true}", "\"privileged\" is unknown" },
		{ "{" MINIMAL ",'features':['teleport']}", "\"teleport\"" },
		{ "{" MINIMAL ",'input':['" DIGEST "',9],'features':['blobs','store=1']}", NULL },
		{ "{" MINIMAL ",'input':['" DIGEST "',9]}", "list the feature \"blobs\"" },
		{ "{" MINIMAL ",'input':['../../etc/passwd',9]}", "no blob" },
		{ "{" MINIMAL ",'archive':['" DIGEST "',9]}", "archive is a blob" },
		{ "{" MINIMAL ",'steps.compile_cpu_ms':1,'features':['steps']}", NULL },
		{ "{" MINIMAL ",'steps.compile_cpu_ms':1}", "list the feature \"steps\"" },
		{ "{" MINIMAL ",'checker_bytes':5}", "outside the spec" },
		{ "{" MINIMAL ",'checker_bytes':4}", "its checker" },
		{ "{" MINIMAL ",'checker.interactive':true}", "no checker" },
		{ "{" MINIMAL ",'problem.hides_tests':true}", "hides" },
		{ "{" MINIMAL ",'groups':[{'name':'a'}]}", "no test" },
		{ "{" MINIMAL ",'input':[1,4]}", "outside the spec" },
		{ "{" MINIMAL ",'input':[-1,2]}", "outside the spec" },
		{ "{" MINIMAL ",'files':[{'path':'../a'}]}", "climbs out" },
		{ "{" MINIMAL ",'files':[{'path':'./a'}]}", "plain form" },
		{ "{" MINIMAL ",'files':[{}]}", "no path" },
		{ "{" MINIMAL
		  ",'files':[{'path':'a','content':[0,4]},{'path':'b','content':[0,4]}]}",
		  "overlaps" },
		{ "{" MINIMAL ",'output_files':['/etc/*']}", "absolute" },
		{ "{" MINIMAL ",'tests':[{'name':'1'}]}", "limit" },
		{ "{" MINIMAL ",'tests':[{" LIMITS "}]}", "name" },
		{ "{" MINIMAL ",'tests':[{'name':'1','limits':{'disk_mb':1}}]}",
		  "\"disk_mb\" is unknown" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_free char *line = with_double_quotes(cases[i][0]);
		auto_free char *stored = xasprintf("%s\n1234", line);
		auto_spec struct job_spec spec = { 0 };
		struct error err;
		assert_int_equal(spec_decode(slice_of(stored), &spec, &err),
				 cases[i][1] ? -EINVAL : 0);
		if (cases[i][1])
			assert_mentions(err.message, cases[i][1]);
	}
}

TEST(the_ceiling_binds_every_test)
{
	auto_spec struct job_spec spec = { 0 };
	make_example(&spec);
	spec_clamp(&spec, &(struct limits){ .wall_ms = 100, .memory_mb = 128, .stack_mb = 8 });
	assert_int_equal(spec.limits.wall_ms + spec.tests.items[1].limits.wall_ms, 200);
	assert_int_equal(spec.tests.items[0].limits.memory_mb, 64);
	assert_int_equal(spec.tests.items[1].limits.memory_mb, 128);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stored_spec_reads_back_the_same),
		cmocka_unit_test(blobs_a_checker_and_groups_read_back_the_same),
		cmocka_unit_test(a_forged_or_newer_spec_is_refused),
		cmocka_unit_test(the_ceiling_binds_every_test),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
