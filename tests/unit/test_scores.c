/* Which tests run, and the verdicts and scores that follow. The JSON here is written with ' for ".
 */
#include "api/cee/request/request.h"
#include "job/result/result_json.h"
#include "judge/test_plan.h"
#include "unit.h"

static const struct settings settings = { .docker_timeout_ms = 5000,
					  .docker_memory_limit = 128 * MIB,
					  .docker_tmpfs_size_mb = 64 };
static struct languages languages;

static int set_up(UNUSED void **state)
{
	auto_free char *json =
		with_double_quotes("{'c':{'image':'i','filename':'main.c','run_command':'./a'}}");
	return languages_parse(slice_of(json), &settings, &languages, NULL);
}

static int tear_down(UNUSED void **state)
{
	languages_free(&languages);
	return 0;
}

static struct job_spec spec_of(const char *fields)
{
	auto_free char *text = xasprintf("{'language':'c','code':'x',%s}", fields);
	auto_free char *json = with_double_quotes(text);
	auto_strv struct strv warnings = { 0 };
	struct job_spec spec = { 0 };
	struct error err;
	if (request_to_spec(slice_of(json), &(struct request_rules){ &settings, &languages }, &spec,
			    &warnings, &err) < 0)
		fail_msg("%s", err.message);
	return spec;
}

static struct job_result unjudged(const struct job_spec *spec)
{
	struct job_result result = { .tests = xcalloc(spec->tests.count, sizeof(*result.tests)),
				     .test_count = spec->tests.count };
	for (size_t i = 0; i < result.test_count; i++)
		result.tests[i] = (struct test_result){ xstrdup("t"), { VERDICT_SKIPPED } };
	return result;
}

/*
 * Stands for the worker. A test's input is its fate: a letter for its verdict, or = or * and the
 * score or multiplier with which a checker accepts it.
 */
static struct checker_score run(const struct job_spec *spec, size_t index, size_t output_bytes,
				struct test_result *out)
{
	static const char letters[] = "awrtcj";
	static const enum verdict verdicts[] = {
		VERDICT_OK,	 VERDICT_WRONG_ANSWER,	VERDICT_RUNTIME_ERROR,
		VERDICT_TIMEOUT, VERDICT_CHECKER_ERROR, VERDICT_TIMEOUT
	};
	auto_free char *fate = slice_dup(spec_content(spec, spec->tests.items[index].input));
	const char *letter = strchr(letters, *fate);
	out->run.verdict = letter ? verdicts[letter - letters] : VERDICT_OK;
	out->run.limit = *fate == 'j' ? PASSED_JOB : PASSED_NONE;
	out->run.cpu_ns = 1;
	out->run.difference.line = 1;
	buf_add_text(&out->run.difference.expected, "secret");
	struct buf *texts[] = { &out->run.stdout_bytes, &out->run.stderr_bytes, &out->message };
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		buf_printf(texts[i], "%-*s", (int)output_bytes, "secret");
	if (letter)
		return (struct checker_score){ 0 };
	return (struct checker_score){ *fate == '=' ? CHECKER_SCORE_ABSOLUTE
						    : CHECKER_SCORE_MULTIPLIER,
				       strtod(fate + 1, NULL) };
}

/* Adds the index of each test that ran to `order`. */
static struct job_result judge(const struct job_spec *spec, size_t output_bytes, struct buf *order)
{
	struct job_result result = unjudged(spec);
	auto_test_plan struct test_plan *plan = test_plan_new(spec, &result);
	for (struct planned_test next; test_plan_next(plan, &next);) {
		if (next.reused)
			continue;
		buf_printf(order, "%zu", next.index);
		struct checker_score score =
			run(spec, next.index, output_bytes, &result.tests[next.index]);
		if (result.tests[next.index].run.verdict == VERDICT_CHECKER_ERROR)
			result_blame_checker(&result, &result.tests[next.index].run, "it crashed");
		test_plan_record(plan, score);
	}
	test_plan_finish(plan);
	return result;
}

/* `wanted` is the tests that ran, then the job's verdict and score, then each group's, as stored.
 */
static void assert_judged(const char *fields, const char *wanted)
{
	auto_spec struct job_spec spec = spec_of(fields);
	auto_buf struct buf text = { 0 };
	auto_result struct job_result made = judge(&spec, 0, &text);
	auto_buf struct buf stored = { 0 };
	result_encode(&stored, &made);
	auto_result struct job_result result = { 0 };
	assert_int_equal(result_decode(buf_slice(&stored), &result, NULL), 0);
	buf_printf(&text, " %s", verdict_name(result.run.verdict));
	if (result.score.given)
		buf_printf(&text, " %.17g", result.score.value);
	for (size_t i = 0; i < result.group_count; i++)
		buf_printf(&text, ", %s %s %g", result.groups[i].name,
			   verdict_name(result.groups[i].verdict), result.groups[i].score);
	assert_string_equal(buf_text(&text), wanted);
}

#define IN(group, fate) "{'group':'" group "','stdin':'" fate "'}"
#define ONE_GROUP(rules)                                                                           \
	"'groups':{'g':{" rules                                                                    \
	"}},'tests':[" IN("g", "=6") "," IN("g", "w") "," IN("g", "r") "," IN("g", "=2") "]"

TEST(a_plain_job_runs_every_test_and_has_no_score)
{
	assert_judged("'tests':[{'stdin':'a'},{'stdin':'w'},{'stdin':'r'},{'stdin':'a'}]",
		      "0123 wrong_answer");
	assert_judged("'stop_on_failure':true,'tests':[{'stdin':'t'},{'stdin':'a'}]", "0 timeout");
	assert_judged("'tests':[{'stdin':'w'},{'stdin':'j'},{'stdin':'a'}]", "01 wrong_answer");
}

TEST(a_test_scores_its_points_or_what_the_checker_gives)
{
	assert_judged(
		"'tests':[{'stdin':'a','points':0},{'stdin':'a1'},{'stdin':'=2.5','points':9},"
		"{'stdin':'*0.5','points':8},{'stdin':'w','points':9,'failed_points':-1}]",
		"01234 wrong_answer 6.5");
	assert_judged("'tests':[{'stdin':'a','points':0.1},{'stdin':'a','points':0.2}]",
		      "0 ok 0.29999999999999999");
}

TEST(a_group_aggregates_by_its_rules)
{
	static const char *const cases[][2] = {
		{ ONE_GROUP(""), "0123 wrong_answer 8, g wrong_answer 8" },
		{ ONE_GROUP("'aggregate':'min'"), "0123 wrong_answer 0, g wrong_answer 0" },
		{ ONE_GROUP("'aggregate':'MAX','verdict':'worst_error'"),
		  "0123 runtime_error 6, g runtime_error 6" },
		{ ONE_GROUP("'aggregate':'avg','verdict':'always_accept'"), "0123 ok 2, g ok 2" },
		{ ONE_GROUP("'aggregate':'avg','stop_on_failure':true"),
		  "01 wrong_answer 1.5, g wrong_answer 1.5" },
		{ ONE_GROUP("'aggregate':'avg_of_run','stop_on_failure':true"),
		  "01 wrong_answer 3, g wrong_answer 3" },
		{ ONE_GROUP("'points':30"), "0123 wrong_answer 0, g wrong_answer 0" },
		{ ONE_GROUP("'points':30,'accept_if_any_accepted':true"), "0123 ok 30, g ok 30" },
		{ ONE_GROUP("'failed_points':1"), "0123 wrong_answer 1, g wrong_answer 1" },
		{ ONE_GROUP("'ignored':true"), "0123 ok 0, g wrong_answer 8" },
		{ ONE_GROUP("'max_score':8"), "0123 wrong_answer 8, g wrong_answer 8" },
		{ ONE_GROUP("'max_score':7"), "0123 checker_error" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_judged(cases[i][0], cases[i][1]);
}

TEST(groups_run_whole_and_in_the_order_of_their_first_tests)
{
	assert_judged("'tests':[" IN("a/x", "a0") "," IN("b", "a1") "," IN("a", "a2") "," IN(
			      "a/x", "a3") "]",
		      "0321 ok 4, a ok 3, a/x ok 2, b ok 1");
}

TEST(a_failed_group_stops_its_parent_and_those_that_require_it)
{
	assert_judged("'groups':{'s':{'stop_on_failure':true}},'tests':[" IN("s/1", "t") "," IN(
			      "s/1", "a1") "," IN("s/2", "a2") "," IN("z", "a3") "]",
		      "013 timeout 2, s timeout 1, s/1 timeout 1, s/2 skipped 0, z ok 1");
	assert_judged(
		"'groups':{'b':{'requires':'a'},'c':{'requires':['b/"
		"x']},'e':{'requires':['d']}},'tests':[" IN("a", "w") "," IN("b/x", "a1") "," IN(
			"c", "a2") "," IN("d", "a3") "," IN("e", "a4") "]",
		"034 wrong_answer 2, a wrong_answer 0, b skipped 0, b/x skipped 0, c skipped 0, d "
		"ok 1, e ok 1");
	assert_judged("'groups':{'a':{'ignored':true},'b':{'requires':['a']}},'tests':[" IN(
			      "a", "r") "," IN("b", "a") "]",
		      "0 runtime_error 0, a runtime_error 0, b skipped 0");
}

TEST(a_job_that_was_cut_short_is_never_accepted)
{
#define ACCEPTING(fate)                                                                            \
	"'groups':{'':{'verdict':'always_accept'}},'tests':[" IN("a", "w") "," IN(                 \
		"b", fate) "," IN("c", "a") "]"
	assert_judged(ACCEPTING("t"), "012 ok 1, a wrong_answer 0, b timeout 0, c ok 1");
	assert_judged(ACCEPTING("j"), "01 timeout 0, a wrong_answer 0, b timeout 0, c skipped 0");
	assert_judged(ACCEPTING("c"), "01 checker_error");
	assert_judged(ACCEPTING("*1.5"), "01 checker_error");
	assert_judged(ACCEPTING("=nan"), "01 checker_error");
}

TEST(a_program_that_did_not_compile_scores_nothing)
{
	auto_spec struct job_spec spec = spec_of(ONE_GROUP("'ignored':true},'':{'points':5"));
	auto_result struct job_result result = unjudged(&spec);
	auto_test_plan struct test_plan *plan = test_plan_new(&spec, &result);
	result.run.verdict = VERDICT_COMPILE_ERROR;
	test_plan_finish(plan);
	assert_true(result.score.given && result.score.value == 0);
	assert_int_equal(result.run.verdict, VERDICT_COMPILE_ERROR);
	assert_int_equal(result.groups[0].verdict, VERDICT_SKIPPED);
}

TEST(only_a_test_that_is_the_same_in_all_takes_an_earlier_result)
{
	assert_judged(
		"'compare':'kattis','tests':[{'stdin':'*0.5','points':2},{'stdin':'*0.5','points':"
		"4,'name':'n'},"
		"{'stdin':'*0.5','expected_stdout':''},{'stdin':'*0.5','expected_stdout':'1'},"
		"{'stdin':'*0.5','args':['x']},{'stdin':'*0.5','files':{'f':'1'}},"
		"{'stdin':'*0.5','files':{'f':'2'}},{'stdin':'*0.5','memory_mb':9},"
		"{'stdin':'*0.5','checker_args':['case_sensitive']},{'stdin':'*0.5','files':{'f':'"
		"2'}}]",
		"02345678 ok 7");
	/* The first of the two is skipped, so the second must run. */
	assert_judged("'groups':{'a':{'stop_on_failure':true}},'tests':[" IN("a", "w") "," IN(
			      "a", "a") "," IN("b", "a") "," IN("b", "w") "]",
		      "02 wrong_answer 1, a wrong_answer 0, b wrong_answer 1");

	auto_spec struct job_spec spec = spec_of("'tests':[" IN("a", "a") "," IN("b", "a") "]");
	auto_buf struct buf order = { 0 };
	auto_result struct job_result result = judge(&spec, 0, &order);
	assert_true(result.passed_count == 2 && result_cpu_ns(&result) == 1);
}

static char *encoded_result(const struct job_spec *spec, size_t output_bytes)
{
	auto_buf struct buf order = { 0 };
	auto_result struct job_result result = judge(spec, output_bytes, &order);
	struct buf stored = { 0 };
	result_encode(&stored, &result);
	return buf_take(&stored);
}

TEST(a_hidden_test_leaves_nothing_in_the_result)
{
	auto_spec struct job_spec spec = spec_of("'return_output':'none','tests':[" IN(
		"a", "w") "," IN("a", "a") "," IN("a", "c") "]");
	auto_free char *shown = encoded_result(&spec, 0);
	assert_mentions(shown, "\"expected\":\"secret\"");
	assert_mentions(shown, "\"message\":\"secret\"");
	assert_mentions(shown, "\"checker\":{\"stdout\":\"secret\"");
	spec.problem.hides_tests = true;
	auto_free char *hidden = encoded_result(&spec, 0);
	assert_null(strstr(hidden, "secret"));
	assert_null(strstr(hidden, "difference"));
}

static size_t result_bytes(size_t test_count, char fate, enum return_output which)
{
	auto_spec struct job_spec spec = spec_of("'groups':{}");
	spec.return_output = which;
	for (size_t i = 0; i < test_count; i++) {
		auto_free char *input = xasprintf("%c%zu", fate, i);
		struct content content = spec_add_content(&spec, slice_of(input));
		struct spec_test *test = spec_add_test(&spec);
		test->input = content;
		test->points = (struct score){ true, 1 };
	}
	auto_free char *stored = encoded_result(&spec, 5000);
	auto_result struct job_result result = { 0 };
	assert_int_equal(result_decode(slice_of(stored), &result, NULL), 0);
	const struct test_result *last = &result.tests[test_count - 1];
	assert_true(last->message.len >= 50 &&
		    (which != RETURN_ALL || last->run.stderr_bytes.len >= 100));
	return strlen(stored);
}

TEST(a_result_stays_small_however_many_tests_print)
{
	assert_in_range(result_bytes(100, 'a', RETURN_FAILED), 0, 35000);
	assert_in_range(result_bytes(SPEC_MAX_TESTS, 'w', RETURN_ALL), 5 * MIB, 7 * MIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_plain_job_runs_every_test_and_has_no_score),
		cmocka_unit_test(a_test_scores_its_points_or_what_the_checker_gives),
		cmocka_unit_test(a_group_aggregates_by_its_rules),
		cmocka_unit_test(groups_run_whole_and_in_the_order_of_their_first_tests),
		cmocka_unit_test(a_failed_group_stops_its_parent_and_those_that_require_it),
		cmocka_unit_test(a_job_that_was_cut_short_is_never_accepted),
		cmocka_unit_test(a_program_that_did_not_compile_scores_nothing),
		cmocka_unit_test(only_a_test_that_is_the_same_in_all_takes_an_earlier_result),
		cmocka_unit_test(a_hidden_test_leaves_nothing_in_the_result),
		cmocka_unit_test(a_result_stays_small_however_many_tests_print),
	};
	return cmocka_run_group_tests(tests, set_up, tear_down);
}
