/*
 * Decides which of a job's tests runs next, which is skipped, and which repeats an earlier one. It
 * then gives the scores, the groups' verdicts and the job's. A worker drives it for any job with
 * tests:
 *
 *	auto_test_plan struct test_plan *plan = test_plan_new(spec, result);
 *	for (struct planned_test next; compiled && test_plan_next(plan, &next);) {
 *		if (!next.reused) {
 *			(run it, and fill the `run` and `message` of result->tests[next.index])
 *			test_plan_record(plan, score);
 *		}
 *		(publish it)
 *	}
 *	test_plan_finish(plan);
 */
#pragma once

#include "job/result/result.h"
#include "job/spec.h"

/* What a checker gave a test that it accepted. Zeroed, it gave nothing. */
struct checker_score {
	enum {
		CHECKER_SCORE_NONE,
		/* In place of the test's points. */
		CHECKER_SCORE_ABSOLUTE,
		/* The share of the test's points, from 0 to 1. */
		CHECKER_SCORE_MULTIPLIER,
	} kind;
	double value;
};

struct planned_test {
	size_t index;
	/* It is the same as an earlier test, and already has that one's result. */
	bool reused;
};

struct test_plan;

/* Borrows both. `result->tests` has an entry for each test, with the verdict `skipped`. */
struct test_plan *test_plan_new(const struct job_spec *spec, struct job_result *result);
void test_plan_free(struct test_plan **plan);
#define auto_test_plan CLEANUP(test_plan_free)

/* False when no test is left to run. Tests come by their groups, so not always by their index. */
bool test_plan_next(struct test_plan *plan, struct planned_test *out);

/*
 * Takes in the test that was run last. Scores it, counts it, sets the job's own fields from it if
 * it decides them, and cuts or drops what may not be returned (feedback.h). A score out of range
 * is a checker error. No test follows one whose verdict is no mark, or whose limit is PASSED_JOB.
 */
void test_plan_record(struct test_plan *plan, struct checker_score score);

/*
 * Call it once, however the job ended, and after any result_blame_checker(): it also drops the
 * checker's output if the tests are hidden. It keeps a job's verdict that no test gave.
 */
void test_plan_finish(struct test_plan *plan);
