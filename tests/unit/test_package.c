/* The reader of problem packages, and what it expects of their submissions. */
#include <math.h>
#include <sys/stat.h>

#include "archive_builder.h"
#include "base/io.h"
#include "package/content.h"
#include "package/expectation.h"
#include "package/yaml.h"
#include "package_builder.h"

#define CASE(name) "@data/" name ".in\n1\n@data/" name ".ans\n2\n"
#define LEGACY "@problem.yaml\n"
#define MODERN "@problem.yaml\nproblem_format_version: 2025-09\n"
#define ONE_TEST CASE("secret/1")

#define READ(text)                                                                                 \
	CLEANUP(package_free) struct package package;                                              \
	must_read(&package, text)

static void must_read(struct package *package, const char *text)
{
	struct error err;
	if (package_from_text(package, slice_of(text), &err) < 0)
		fail_msg("%s", err.message);
}

static void assert_refused(const char *text, const char *reason)
{
	struct error err = { "it was read" };
	CLEANUP(package_free) struct package package;
	int rc = package_from_text(&package, slice_of(text), &err);
	assert_mentions(err.message, reason);
	assert_true(rc < 0);
}

static void assert_words(const struct strv *words, const char *expected)
{
	auto_free char *joined = strv_join(words, " ");
	assert_string_equal(joined, expected);
}

static void assert_warns(const struct package *package, const char *part)
{
	auto_free char *joined = strv_join(&package->warnings, "\n");
	assert_mentions(joined, part);
}

static void assert_tests(const struct package *package, const char *expected)
{
	auto_strv struct strv names = { 0 };
	for (size_t i = 0; i < package->test_count; i++)
		strv_add(&names, package->tests[i].name);
	assert_words(&names, expected);
}

static void assert_content(const struct package *package, const struct node *file,
			   const char *expected)
{
	auto_buf struct buf bytes = { 0 };
	assert_int_equal(content_load(&package->tree, file, MIB, &bytes, NULL), 0);
	assert_string_equal(buf_text(&bytes), expected);
}

static const struct package_group *group(const struct package *package, const char *name)
{
	size_t i = 0;
	while (i + 1 < package->group_count && strcmp(package->groups[i]->name, name) != 0)
		i++;
	assert_string_equal(package->groups[i]->name, name);
	return package->groups[i];
}

TEST(tests_and_folders_run_in_the_order_of_their_base_names)
{
	READ(LEGACY CASE("secret/10") CASE("secret/1-b") CASE("secret/1") CASE("secret/2/x")
		     CASE("sample/z") CASE("secret/.hidden") CASE("invalid_input/1"));
	assert_tests(&package, "sample/z secret/1 secret/1-b secret/10 secret/2/x");
	assert_int_equal(package.warnings.count, 0);
	assert_false(package.needs_groups);
	assert_true(package.groups[0]->stop_on_failure);
}

TEST(a_plain_folder_is_in_natural_order_and_runs_every_test)
{
	READ("@10.in\n@10.out\nten@2.IN\n@2.ANS\ntwo@more/1.in\n@more/1.ans\n@3.out\n");
	assert_tests(&package, "2 10 more/1");
	assert_content(&package, package.tests[1].answer, "ten");
	assert_false(package.groups[0]->stop_on_failure);
	assert_warns(&package, "3.out has no .in file");
	assert_refused("@1.in\n", "the test 1: it has no 1.ans or 1.out");
	assert_refused("@notes.txt\n", "no NAME.in");
	assert_refused("@a/problem.yaml\n@a/data/secret/1.in\n@a/data/secret/1.ans\n",
		       "it has a/problem.yaml");
}

TEST(limits_come_from_problem_yaml_however_it_was_saved)
{
	READ("@problem.yaml\n\xEF\xBB\xBF"
	     "author: J\xF6rg\r\ncolour: red\r\nlimits:\r\n  memory: '512'\r\n  time_multiplier: "
	     "7.5\r\n  code: 1" ONE_TEST);
	assert_true(package.limits.memory_mb == 512 && package.limits.time_multiplier == 7.5);
	assert_null(package.time_limit_source);
	assert_warns(&package, "the unknown key colour");
	assert_warns(&package, "stands in for code");
	assert_refused(LEGACY "limits: {memory: 2 GB}" ONE_TEST, "memory must be a number");
	assert_refused(LEGACY "limits: {time_limit: -1}" ONE_TEST, "time_limit must be above 0");
	assert_refused(LEGACY "a: b\n  c: d" ONE_TEST, "problem.yaml: line 2");
}

static void assert_time_limit(const char *text, double seconds, const char *source)
{
	READ(text);
	assert_true(package.limits.time_seconds == seconds);
	assert_string_equal(package.time_limit_source, source);
}

#define INI "@domjudge-problem.ini\n; timelimit=9\r\nname = x\r\ntimelimit = '2.5'\r\n"

TEST(the_first_place_that_states_a_time_limit_wins)
{
	assert_time_limit(MODERN "limits: {time_limit: 4}@.timelimit\n3" INI ONE_TEST, 4,
			  "problem.yaml");
	assert_time_limit(LEGACY "@.timelimit\n\xEF\xBB\xBF"
				 "3\r\n" INI ONE_TEST,
			  3, ".timelimit");
	assert_time_limit(INI ONE_TEST, 2.5, "domjudge-problem.ini");
	assert_refused(LEGACY "@.timelimit\n1,5" ONE_TEST, "not \"1,5\"");
}

TEST(a_derived_time_limit_is_a_whole_number_of_steps)
{
	READ(LEGACY ONE_TEST);
	assert_true(expectation_time_limit(&package, 0) == 1);
	assert_true(expectation_time_limit(&package, 0.4) == 2);
	assert_true(expectation_time_limit(&package, 0.41) == 3);
	package_free(&package);
	must_read(&package, MODERN "limits: {time_resolution: 0.25, time_multipliers: "
				   "{ac_to_time_limit: 3}}" ONE_TEST);
	assert_true(expectation_time_limit(&package, 0.2) == 0.75);
}

TEST(what_cannot_be_judged_is_refused_by_name)
{
	assert_refused(MODERN "type: [scoring, multi-pass]" ONE_TEST,
		       "multi-pass problems are not supported");
	assert_refused(LEGACY "validation: custom multi-pass" ONE_TEST, "multi-pass");
	assert_refused(MODERN "type: pass-fail submit-answer" ONE_TEST, "submit-answer");
	assert_refused(LEGACY "problem_format_version: 2031-01" ONE_TEST, "the format 2031-01");
	assert_refused(LEGACY "@data/secret/testdata.yaml\ngrading: custom" ONE_TEST,
		       "data/secret/testdata.yaml: custom graders");
	assert_refused(MODERN "@data/secret/test_group.yaml\nstatic_validation_score: 5" ONE_TEST,
		       "static validators");
	assert_refused(
		LEGACY
		"validation: custom@output_validators/a.py\n@output_validators/b/b.cc\n" ONE_TEST,
		"several output validators");
	assert_refused(LEGACY "validation: custom" ONE_TEST, "there is none");
	assert_refused("@domjudge-problem.ini\nspecial_compare=float" ONE_TEST, "special_compare");
}

TEST(legacy_settings_are_inherited_key_by_key)
{
	READ(LEGACY
	     "type: scoring\nvalidator_flags: case_sensitive"
	     "@data/testdata.yaml\non_reject: continue\nrange: 0 100\ngrader_flags: ignore_sample"
	     "@data/secret/testdata.yaml\ngrader_flags: no_errors avg accept_if_any_accepted\n"
	     "accept_score: 5\noutput_validator_flags: float_tolerance 1e-6"
	     "@data/secret/b/testdata.yaml\non_reject: break\ngrader_flags: max min first_error\n"
	     "reject_score: -1\noutput_validator_flags:"
	     "@data/secret/empty/testdata.yaml\n" CASE("sample/1") CASE("secret/a/1")
		     CASE("secret/b/1"));
	const struct package_group *a = group(&package, "secret/a"),
				   *b = group(&package, "secret/b");
	assert_true(package.needs_groups && package.full_score == 100);
	assert_true(group(&package, "sample")->is_ignored && !a->is_ignored);
	assert_string_equal(a->aggregate, "avg_of_run");
	assert_true(a->verdict == GROUP_WORST_ERROR && a->accept_if_any_accepted &&
		    !a->stop_on_failure);
	assert_string_equal(b->aggregate, "min");
	assert_true(b->verdict == GROUP_FIRST_ERROR && !b->accept_if_any_accepted &&
		    b->stop_on_failure);
	assert_true(b->points == 5 && b->failed_points == -1);
	assert_words(&package.tests[1].validator_args, "case_sensitive float_tolerance 1e-6");
	assert_words(&package.tests[2].validator_args, "case_sensitive");
	assert_warns(&package, "no_errors");
	assert_warns(&package, "secret/empty has no test");
	assert_int_equal(package.group_count, 5);
}

TEST(a_modern_group_shares_its_maximum_among_its_tests)
{
	READ(MODERN
	     "type: scoring\nconstants: {eps: 0.5}"
	     "@data/secret/test_group.yaml\noutput_validator_args: [float_tolerance, {{eps}}]"
	     "@data/secret/a/test_group.yaml\nmax_score: 30\nargs: [a b]"
	     "@data/secret/b/test_group.yaml\nmax_score: 70\nscore_aggregation: sum\n"
	     "require_pass: [sample, secret/a]"
	     "@data/secret/b/2.yaml\noutput_validator_args: "
	     "[]@data/secret/b/2.files/in/x.txt\n" CASE("sample/1") CASE("secret/a/1")
		     CASE("secret/b/2") CASE("secret/b/more/3"));
	const struct package_group *a = group(&package, "secret/a"),
				   *b = group(&package, "secret/b");
	assert_true(group(&package, "sample")->is_ignored && package.full_score == 100);
	assert_true(a->is_pass_fail && a->max_score == 30 && a->stop_on_failure);
	assert_true(!b->is_pass_fail && b->points == 35 && !b->stop_on_failure);
	assert_ptr_equal(package.tests[3].group, b);
	assert_words(&b->required_groups, "sample secret/a");
	assert_int_equal(package.tests[1].args.count, 1);
	assert_words(&package.tests[1].validator_args, "float_tolerance 0.5");
	assert_words(&package.tests[2].validator_args, "");
	assert_words(&package.tests[2].files.paths, "in/x.txt");
	assert_refused(MODERN "type: scoring@data/secret/a/test_group.yaml\n" CASE("secret/a/1"),
		       "needs a max_score");
	assert_refused(MODERN
		       "type: scoring@data/secret/test_group.yaml\nrequire_pass: later" ONE_TEST,
		       "no earlier group");
}

TEST(a_package_with_the_keys_of_another_version_goes_by_its_keys)
{
	READ(MODERN
	     "type: scoring@data/secret/a/testdata.yaml\naccept_score: 50\ngrader_flags: min" CASE(
		     "secret/a/1"));
	assert_true(group(&package, "secret/a")->points == 50);
	assert_warns(&package, "testdata.yaml is read");
}

TEST(a_validator_is_a_file_a_folder_or_a_pair_of_scripts)
{
	READ(MODERN "constants: {n: {value: 7, tex: seven}}@output_validator/v/util.cc\nint f();"
		    "@output_validator/v/v.cc\nint main() {{n}} {{n.tex}} "
		    "{{m}}\r\n@output_validator/v/v.h\n" ONE_TEST);
	assert_words(&package.validator.files.paths, "util.cc v.cc v.h");
	assert_string_equal(package.validator.language, "cpp");
	assert_string_equal(package.validator.entry, "v.cc");
	assert_content(&package, package.validator.files.nodes[1], "int main() 7 seven {{m}}\n");
	package_free(&package);

	must_read(&package,
		  LEGACY "validation: custom@output_validators/v/build\n#!/bin/sh\r\n"
			 "@output_validators/v/a.py\n@output_validators/v/b.c\n" ONE_TEST);
	assert_true(package.validator.has_build_script && !package.validator.has_run_script);
	assert_string_equal(package.validator.language, "cpp");
	assert_content(&package, package.validator.files.nodes[2], "#!/bin/sh\n");
	package_free(&package);

	must_read(&package, LEGACY "@output_validators/v.py\n" ONE_TEST);
	assert_int_equal(package.validator.files.paths.count, 0);
	assert_warns(&package, "output_validators is not used");
}

TEST(a_submission_has_the_language_of_the_format)
{
	READ(MODERN "@submissions/accepted/a.C\n@submissions/accepted/b.pl\n"
		    "@submissions/accepted/c.py\n#!/usr/bin/python2\n@submissions/accepted/d/x.py\n"
		    "@submissions/accepted/d/__main__.py\n@submissions/accepted/e.pl\n"
		    "@submissions/accepted/f/a.c\n@submissions/accepted/f/b.py\n"
		    "@submissions/submissions.yaml\n'*/{e,z}.pl': {language: perl}" ONE_TEST);
	const char *const expected[] = { "cpp", "prolog", "python2", "python3", "perl" };
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_string_equal(package.submissions[i].program.language, expected[i]);
	assert_string_equal(package.submissions[3].program.entry, "__main__.py");
	assert_null(package.submissions[5].program.language);
}

TEST(a_link_is_the_file_that_it_names)
{
	READ(LEGACY CASE("secret/a/1") "@data/secret/b>a@data/secret/c/1.in>../b/./1.in"
				       "@data/secret/c/1.ans>../../../extra/2@extra/"
				       "2\n2\n@statement/x>/etc");
	assert_tests(&package, "secret/a/1 secret/b/1 secret/c/1");
	assert_ptr_equal(package.tests[0].input, package.tests[2].input);
	assert_int_equal(package.content_count, 3);
}

TEST(a_link_cannot_leave_the_package_or_loop)
{
	assert_refused(LEGACY ONE_TEST "@data/secret/2.in>/etc/passwd", "leads out of the package");
	assert_refused(LEGACY ONE_TEST "@data/secret/2.in>../../../x", "leads out of the package");
	assert_refused(LEGACY ONE_TEST "@up>.@data/secret/2.in>../../up/../x",
		       "leads out of the package");
	assert_refused(LEGACY ONE_TEST "@.env\nkey@data/secret/2.in>../../.env",
		       "leads to no file");
	assert_refused(LEGACY ONE_TEST "@data/a>b@data/b>a", "makes a loop");
	assert_refused(LEGACY ONE_TEST "@data/secret/up>..", "makes a loop");

	auto_buf struct buf bomb = { 0 };
	buf_add_text(&bomb, LEGACY "@data>0@25/x\n");
	for (int i = 0; i < 25; i++)
		buf_printf(&bomb, "@%d/a>../%d@%d/b>../%d", i, i + 1, i, i + 1);
	assert_refused(buf_text(&bomb), "with its links, the package has more than");
}

static void assert_yaml(const char *text, const char *expected)
{
	struct error err;
	auto_json cJSON *json = NULL;
	auto_buf struct buf printed = { 0 };
	auto_free char *wanted = with_double_quotes(expected);
	if (yaml_read_map(slice_of(text), &json, &err) == 0)
		json_print(&printed, json);
	assert_mentions(json ? buf_text(&printed) : err.message, wanted);
}

TEST(yaml_has_aliases_within_bounds)
{
	assert_yaml("# nothing\n", "{}");
	assert_yaml("a: &x {b: 1, c: ~}\nd: {<<: *x, b: '~'}", "'d':{'c':null,'b':'~'}");
	assert_yaml("a: &x [*x]", "has no anchor");
	assert_yaml("a:\n\tb: 1", "line 2: YAML is indented with spaces");
	assert_yaml("- a", "it must hold lines");
	assert_yaml("a: [[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]", "nests deeper");
	auto_buf struct buf bomb = { 0 };
	buf_add_text(&bomb, "a0: &a0 x\n");
	for (int i = 0; i < 12; i++)
		buf_printf(&bomb, "a%d: &a%d [*a%d, *a%d, *a%d, *a%d, *a%d, *a%d]\n", i + 1, i + 1,
			   i, i, i, i, i, i);
	assert_yaml(buf_text(&bomb), "with its aliases");
}

/* `verdicts` has a letter for each test. `reason` is part of that for a mismatch, or "". */
static void assert_expectation(const struct package *package, const char *name, const char *verdict,
			       const char *verdicts, double score, const char *reason)
{
	static const char letters[] = "AWTRS";
	static const char *const names[] = { "ok", "wrong_answer", "timeout", "oom", "skipped" };
	auto_json cJSON *result = cJSON_CreateObject();
	cJSON *tests = cJSON_AddArrayToObject(result, "tests");
	json_add_text(result, "verdict", verdict);
	cJSON_AddNumberToObject(result, "score", score);
	for (size_t i = 0; verdicts[i]; i++) {
		cJSON *test = json_append_object(tests);
		json_add_text(test, "name", package->tests[i].name);
		json_add_text(test, "verdict", names[strchr(letters, verdicts[i]) - letters]);
	}
	const struct package_submission *submission = package->submissions;
	while (strcmp(submission->name, name) != 0)
		submission++;
	auto_buf struct buf why = { 0 };
	assert_int_equal(expectation_is_met(package, submission, result, &why), !*reason);
	assert_mentions(buf_text(&why), reason);
}

#define SUBMISSION(name) "@submissions/" name "\n"

TEST(a_legacy_folder_names_the_verdict)
{
	READ(LEGACY
	     "type: scoring@data/testdata.yaml\nrange: 0 2\ngrader_flags: ignore_sample" CASE(
		     "sample/1") CASE("secret/1") CASE("secret/2") SUBMISSION("accepted/a.c")
		     SUBMISSION("compile_error/a.c") SUBMISSION("partially_accepted/a.c")
			     SUBMISSION("runtime_error/a.c") SUBMISSION("slow/a.c")
				     SUBMISSION("wrong_answer/a.c"));
	assert_expectation(&package, "accepted/a.c", "ok", "WAA", 2, "");
	assert_expectation(&package, "accepted/a.c", "ok", "AAT", 1, "secret/2 is timeout");
	assert_expectation(&package, "accepted/a.c", "compile_error", "", 0, "does not compile");
	assert_expectation(&package, "accepted/a.c", "checker_error", "SSS", 0, "checker_error");
	assert_expectation(&package, "compile_error/a.c", "compile_error", "", 0, "");
	assert_expectation(&package, "compile_error/a.c", "ok", "AAA", 2, "it compiles");
	assert_expectation(&package, "partially_accepted/a.c", "ok", "AAW", 1, "");
	assert_expectation(&package, "partially_accepted/a.c", "ok", "AAA", 2, "the full score");
	assert_expectation(&package, "partially_accepted/a.c", "timeout", "ATT", 0, "no score");
	assert_expectation(&package, "runtime_error/a.c", "oom", "ARS", 0, "");
	assert_expectation(&package, "wrong_answer/a.c", "wrong_answer", "AWT", 0, "");
	assert_expectation(&package, "wrong_answer/a.c", "timeout", "ATS", 0,
			   "secret/1 is timeout");
	assert_expectation(&package, "wrong_answer/a.c", "ok", "WAA", 2, "passes every test");
	assert_false(expectation_exists(&package, &package.submissions[4]));
	assert_true(expectation_bounds_time_limit(&package, &package.submissions[0]));
	assert_false(expectation_bounds_time_limit(&package, &package.submissions[5]));
	assert_warns(&package, "submissions/runtime_error");
}

TEST(a_modern_rule_is_about_each_test)
{
	READ(MODERN CASE("secret/1-easy") CASE("secret/2-hard") SUBMISSION("other/a.c")
		     SUBMISSION("time_limit_exceeded/a.c")
			     SUBMISSION("wrong_answer/a.c") "@submissions/"
							    "submissions.yaml\ntime_limit_exceeded:"
							    " {permitted: [AC, WA, TLE]}\n"
							    "other/*:\n  score: [1, 2]\n  "
							    "secret/*-easy: {permitted: [AC]}\n  "
							    "secret/*-hard: {required: [TLE]}");
	assert_expectation(&package, "wrong_answer/a.c", "wrong_answer", "WA", 0, "");
	assert_expectation(&package, "wrong_answer/a.c", "wrong_answer", "WT", 0,
			   "2-hard is timeout");
	assert_expectation(&package, "time_limit_exceeded/a.c", "wrong_answer", "WT", 0, "");
	assert_expectation(&package, "time_limit_exceeded/a.c", "wrong_answer", "WW", 0,
			   "no test is timeout");
	assert_expectation(&package, "other/a.c", "timeout", "AT", 1, "");
	assert_expectation(&package, "other/a.c", "timeout", "AT", 3, "scores 3, not 1 to 2");
	assert_expectation(&package, "other/a.c", "timeout", "TT", 1, "1-easy is timeout");
	assert_expectation(&package, "other/a.c", "ok", "AA", 1, "no test of secret/*-hard");
	assert_true(expectation_bounds_time_limit(&package, &package.submissions[2]));
	assert_false(expectation_bounds_time_limit(&package, &package.submissions[1]));
}

static char folder[] = "/tmp/cee-test-package-XXXXXX";

static int make_folder(UNUSED void **state)
{
	return mkdtemp(folder) && chdir(folder) == 0 ? 0 : -1;
}

static int remove_folder(UNUSED void **state)
{
	return remove_tree(folder);
}

static int read_zip(struct package *package, const struct member *members, size_t count,
		    struct error *err)
{
	auto_buf struct buf zip = make_zip(members, count);
	assert_int_equal(io_write_file("sum.zip", buf_slice(&zip), 0600, NULL), 0);
	return package_read(package, "sum.zip", err);
}

static void assert_zip_refused(const struct member *members, size_t count, const char *reason)
{
	struct error err = { "it was read" };
	CLEANUP(package_free) struct package package;
	assert_true(read_zip(&package, members, count, &err) < 0);
	assert_mentions(err.message, reason);
}

TEST(a_zip_stands_for_its_one_folder)
{
	CLEANUP(package_free) struct package package;
	assert_int_equal(read_zip(&package,
				  MEMBERS({ "top/problem.yaml", "" }, { "__MACOSX/top/x", "" },
					  { "top\\data\\secret\\1.in", "1 2\r\n" },
					  { "top/data/secret/1.ans", "../../3", S_IFLNK | 0777 },
					  { "top/3", "3" }),
				  NULL),
			 0);
	assert_string_equal(package.name, "sum");
	assert_content(&package, package.tests[0].answer, "3");
	for (size_t i = 0; i < package.content_count; i++)
		assert_int_equal(content_scan(&package.tree, package.contents[i], NULL), 0);
	assert_string_equal(package.tests[0].input->digest.text, digest_hex(SLICE("1 2\r\n")).text);
	content_warn_of_quirks(&package);
	assert_warns(&package, "data/secret/1.in has CRLF");
	assert_warns(&package, "3 does not end with a newline");
}

TEST(a_zip_cannot_reach_outside_or_lie)
{
	assert_zip_refused(MEMBERS({ "../1.in", "" }), "../1.in is outside the package");
	assert_zip_refused(MEMBERS({ "/1.in", "" }), "/1.in is outside the package");
	assert_zip_refused(MEMBERS({ "a", "/tmp", S_IFLNK | 0777 }, { "a/1.in", "" }),
			   "two entries");
	assert_zip_refused(MEMBERS({ "1.in", "/etc/passwd", S_IFLNK | 0777 }), "leads out");
	assert_zip_refused(MEMBERS({ "1.in", "secret", .flags = ZIP_ENCRYPTED }), "password");
	assert_zip_refused(MEMBERS({ "1.in", "x", .method = 8, .claimed_size = 0xf0000000 },
				   { "2.in", "x", .method = 8, .claimed_size = 0xf0000000 }),
			   "more than 4096 MiB");
}

TEST(a_folder_gives_only_its_own_regular_files)
{
	struct error err;
	auto_free char *inside = xasprintf("%s/tests/1.in", folder);
	assert_true(mkdir("tests", 0700) == 0 && symlink(inside, "tests/1.ans") == 0);
	assert_int_equal(io_write_file("tests/1.in", SLICE("in"), 0600, NULL), 0);
	assert_int_equal(io_write_file("private", SLICE("no"), 0600, NULL), 0);
	CLEANUP(package_free) struct package package;
	assert_int_equal(package_read(&package, "tests/", NULL), 0);
	assert_string_equal(package.name, "tests");
	assert_content(&package, package.tests[0].answer, "in");

	assert_int_equal(rename("private", "tests/1.in"), 0);
	assert_int_equal(content_scan(&package.tree, package.tests[0].input, &err), -ESTALE);
	package_free(&package);

	assert_int_equal(mkfifo("tests/2.in", 0600), 0);
	assert_true(package_read(&package, "tests", &err) < 0);
	assert_mentions(err.message, "2.in is not a file or folder");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tests_and_folders_run_in_the_order_of_their_base_names),
		cmocka_unit_test(a_plain_folder_is_in_natural_order_and_runs_every_test),
		cmocka_unit_test(limits_come_from_problem_yaml_however_it_was_saved),
		cmocka_unit_test(the_first_place_that_states_a_time_limit_wins),
		cmocka_unit_test(a_derived_time_limit_is_a_whole_number_of_steps),
		cmocka_unit_test(what_cannot_be_judged_is_refused_by_name),
		cmocka_unit_test(legacy_settings_are_inherited_key_by_key),
		cmocka_unit_test(a_modern_group_shares_its_maximum_among_its_tests),
		cmocka_unit_test(a_package_with_the_keys_of_another_version_goes_by_its_keys),
		cmocka_unit_test(a_validator_is_a_file_a_folder_or_a_pair_of_scripts),
		cmocka_unit_test(a_submission_has_the_language_of_the_format),
		cmocka_unit_test(a_link_is_the_file_that_it_names),
		cmocka_unit_test(a_link_cannot_leave_the_package_or_loop),
		cmocka_unit_test(yaml_has_aliases_within_bounds),
		cmocka_unit_test(a_legacy_folder_names_the_verdict),
		cmocka_unit_test(a_modern_rule_is_about_each_test),
		cmocka_unit_test(a_zip_stands_for_its_one_folder),
		cmocka_unit_test(a_zip_cannot_reach_outside_or_lie),
		cmocka_unit_test(a_folder_gives_only_its_own_regular_files),
	};
	json_init();
	return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
