/* What a checker's end means by each protocol, and who is to blame after an interaction. */
#include "judge/checker_interaction.h"
#include "unit.h"

#define auto_ruling CLEANUP(checker_ruling_free)

static struct checker_ruling kattis(int exit_code, const char *score, const char *multiplier)
{
	CLEANUP(result_files_free) struct result_files files = { 0 };
	buf_add_text(&result_files_add(&files, CHECKER_MESSAGE_FILE)->content, "a word\r\n");
	if (score)
		buf_add_text(&result_files_add(&files, CHECKER_SCORE_FILE)->content, score);
	if (multiplier)
		buf_add_text(&result_files_add(&files, CHECKER_MULTIPLIER_FILE)->content,
			     multiplier);
	struct checker_ruling ruling = { 0 };
	checker_read_ruling(CHECKER_KATTIS, &(struct run_result){ .exit_code = exit_code }, &files,
			    &ruling);
	assert_string_equal(buf_text(&ruling.message), "a word");
	return ruling;
}

static struct checker_ruling testlib(int exit_code, const char *printed)
{
	CLEANUP(run_result_free) struct run_result run = { .exit_code = exit_code };
	buf_add_text(&run.stderr_bytes, printed);
	struct checker_ruling ruling = { 0 };
	checker_read_ruling(CHECKER_TESTLIB, &run, &(struct result_files){ 0 }, &ruling);
	return ruling;
}

TEST(only_the_protocols_exit_codes_are_answers)
{
	for (int code = 0; code < 256; code++) {
		struct run_result run = { .exit_code = code };
		assert_int_equal(checker_answer_of(CHECKER_KATTIS, &run),
				 code == 42   ? CHECKER_ACCEPTS
				 : code == 43 ? CHECKER_REJECTS
					      : CHECKER_FAILS);
		bool rejects = code == 1 || code == 2 || code == 4 || code == 8;
		assert_int_equal(checker_answer_of(CHECKER_TESTLIB, &run),
				 code == 0 || code == 7 ? CHECKER_ACCEPTS
				 : rejects		? CHECKER_REJECTS
							: CHECKER_FAILS);
	}
	struct run_result late = { .exit_code = 42, .limit = PASSED_CPU };
	assert_int_equal(checker_answer_of(CHECKER_KATTIS, &late), CHECKER_FAILS);
	auto_ruling struct checker_ruling not_run = testlib(1, "cee: cannot write input\n");
	assert_int_equal(not_run.answer, CHECKER_FAILS);
}

TEST(a_score_is_one_decimal_number)
{
	static const char *const good[] = { "2.5", " 2.50\r\n\r\n",
					    "\xEF\xBB\xBF"
					    "25e-1",
					    "+2.5" };
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		auto_ruling struct checker_ruling ruling = kattis(42, good[i], NULL);
		assert_int_equal(ruling.answer, CHECKER_ACCEPTS);
		assert_true(ruling.score.kind == CHECKER_SCORE_ABSOLUTE &&
			    ruling.score.value == 2.5);
	}
	static const char *const bad[] = { "",	   "\n",    "1 2",  "1,5", "nan", "inf",
					   "0x10", "1e999", "1e16", "1e",  "-" };
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		auto_ruling struct checker_ruling ruling = kattis(42, bad[i], NULL);
		assert_int_equal(ruling.answer, CHECKER_FAILS);
		assert_mentions(ruling.failure.message, "score.txt");
	}
	auto_ruling struct checker_ruling rejected = kattis(43, "nonsense", NULL);
	assert_true(rejected.answer == CHECKER_REJECTS &&
		    rejected.score.kind == CHECKER_SCORE_NONE);
}

TEST(a_multiplier_is_a_share_and_stands_alone)
{
	auto_ruling struct checker_ruling half = kattis(42, NULL, "0.5\n");
	assert_true(half.score.kind == CHECKER_SCORE_MULTIPLIER && half.score.value == 0.5);
	auto_ruling struct checker_ruling high = kattis(42, NULL, "1.5");
	auto_ruling struct checker_ruling low = kattis(42, NULL, "-0.5");
	auto_ruling struct checker_ruling both = kattis(42, "1", "1");
	assert_true(high.answer == CHECKER_FAILS && low.answer == CHECKER_FAILS &&
		    both.answer == CHECKER_FAILS);
}

TEST(testlibs_points_are_those_of_its_first_such_line)
{
	auto_ruling struct checker_ruling quoting =
		testlib(7, "debug\npoints 1.5 found \npoints 100\n");
	assert_true(quoting.answer == CHECKER_ACCEPTS && quoting.score.value == 1.5);
	auto_ruling struct checker_ruling plain = testlib(0, "points 3\n");
	assert_true(plain.answer == CHECKER_ACCEPTS && plain.score.kind == CHECKER_SCORE_NONE);
	auto_ruling struct checker_ruling none = testlib(7, "points points_info=x\n");
	assert_int_equal(none.answer, CHECKER_FAILS);
}

TEST(the_side_that_fails_first_is_to_blame)
{
	enum {
		PROGRAM_FIRST,
		INTERACTOR_FIRST
	};
	static const struct {
		struct interaction interaction;
		enum verdict verdict;
	} cases[] = {
		{ { VERDICT_OK, PASSED_NONE, CHECKER_ACCEPTS, false, PROGRAM_FIRST }, VERDICT_OK },
		{ { VERDICT_OK, PASSED_NONE, CHECKER_ACCEPTS, false, INTERACTOR_FIRST },
		  VERDICT_OK },
		/* It left early, or gave a wrong answer and left. */
		{ { VERDICT_OK, PASSED_NONE, CHECKER_REJECTS, false, PROGRAM_FIRST },
		  VERDICT_WRONG_ANSWER },
		/* A wrong answer, and then SIGPIPE or a spin on EOF. */
		{ { VERDICT_RUNTIME_ERROR, PASSED_NONE, CHECKER_REJECTS, false, INTERACTOR_FIRST },
		  VERDICT_WRONG_ANSWER },
		{ { VERDICT_TIMEOUT, PASSED_CPU, CHECKER_REJECTS, false, INTERACTOR_FIRST },
		  VERDICT_WRONG_ANSWER },
		/* It failed first, whatever the interactor then made of the EOF. */
		{ { VERDICT_RUNTIME_ERROR, PASSED_NONE, CHECKER_REJECTS, false, PROGRAM_FIRST },
		  VERDICT_RUNTIME_ERROR },
		{ { VERDICT_RUNTIME_ERROR, PASSED_NONE, CHECKER_FAILS, true, PROGRAM_FIRST },
		  VERDICT_RUNTIME_ERROR },
		{ { VERDICT_OOM, PASSED_MEMORY, CHECKER_REJECTS, false, PROGRAM_FIRST },
		  VERDICT_OOM },
		{ { VERDICT_TIMEOUT, PASSED_CPU, CHECKER_FAILS, true, PROGRAM_FIRST },
		  VERDICT_TIMEOUT },
		/* It never flushed. */
		{ { VERDICT_TIMEOUT, PASSED_WALL, CHECKER_REJECTS, false, PROGRAM_FIRST },
		  VERDICT_TIMEOUT },
		{ { VERDICT_TIMEOUT, PASSED_WALL, CHECKER_FAILS, false, PROGRAM_FIRST },
		  VERDICT_TIMEOUT },
		/* A crash or a spin after the right answer. */
		{ { VERDICT_RUNTIME_ERROR, PASSED_NONE, CHECKER_ACCEPTS, false, INTERACTOR_FIRST },
		  VERDICT_RUNTIME_ERROR },
		{ { VERDICT_TIMEOUT, PASSED_CPU, CHECKER_ACCEPTS, false, INTERACTOR_FIRST },
		  VERDICT_TIMEOUT },
		/* The interactor crashed first, failed after a good run, or hung. */
		{ { VERDICT_RUNTIME_ERROR, PASSED_NONE, CHECKER_FAILS, false, INTERACTOR_FIRST },
		  VERDICT_CHECKER_ERROR },
		{ { VERDICT_OK, PASSED_NONE, CHECKER_FAILS, false, PROGRAM_FIRST },
		  VERDICT_CHECKER_ERROR },
		{ { VERDICT_TIMEOUT, PASSED_WALL, CHECKER_FAILS, true, PROGRAM_FIRST },
		  VERDICT_CHECKER_ERROR },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(interaction_verdict(&cases[i].interaction), cases[i].verdict);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_protocols_exit_codes_are_answers),
		cmocka_unit_test(a_score_is_one_decimal_number),
		cmocka_unit_test(a_multiplier_is_a_share_and_stands_alone),
		cmocka_unit_test(testlibs_points_are_those_of_its_first_such_line),
		cmocka_unit_test(the_side_that_fails_first_is_to_blame),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
