#include "judge/test_plan.h"

#include <math.h>

#include "base/alloc.h"
#include "job/group_tree.h"
#include "judge/feedback.h"
#include "judge/group_outcome.h"
#include "judge/same_tests.h"

#define NO_TEST SIZE_MAX
/* Points that were divided among tests may add up to a little more than the whole. */
#define MAX_SCORE_SLACK 1e-9

struct group_state {
	/* How many of its members were reached. */
	size_t reached;
	/* By its own stop_on_failure. */
	bool stopped;
	struct outcome outcome;
};

struct test_state {
	/* The lowest index among the tests that are the same as this one. */
	size_t first_same;
	/*
	 * Only at that lowest index: which of those tests ran, or NO_TEST, and what the checker
	 * gave it.
	 */
	size_t ran_as;
	struct checker_score score;
};

struct test_plan {
	const struct job_spec *spec;
	struct job_result *result;
	bool scored;
	struct group_tree tree;
	struct group_state *groups;
	struct test_state *tests;
	struct feedback_budget budget;

	/* The innermost group that has started and not ended, and the test that was given out. */
	size_t group, test;
	/* The test whose run the job's own fields show. */
	size_t shown;
	/* No more tests run. */
	bool halted;
	/* The shown test gives the job's verdict, whatever the groups' rules. */
	bool decided;
};

struct test_plan *test_plan_new(const struct job_spec *spec, struct job_result *result)
{
	struct test_plan *plan = xcalloc(1, sizeof(*plan));
	*plan = (struct test_plan){
		.spec = spec,
		.result = result,
		.scored =
			spec_has_scoring_rules(spec) || spec->checker.program || spec->problem.name,
		.tests = xcalloc(spec->tests.count, sizeof(*plan->tests)),
		.budget = feedback_budget(spec),
		.test = NO_TEST,
		.shown = NO_TEST,
	};
	/* Whatever made or decoded the spec has checked its groups. */
	if (group_tree_build(spec, &plan->tree, NULL) < 0)
		abort();
	plan->groups = xcalloc(plan->tree.count, sizeof(*plan->groups));
	for (size_t i = 0; i < plan->tree.count; i++)
		plan->groups[i].outcome.verdict = VERDICT_SKIPPED;

	/* A plain request may repeat a test to see whether the program does the same again. */
	auto_free size_t *first_same =
		plan->scored && !spec->output_files.count ? same_tests_find(spec) : NULL;
	for (size_t i = 0; i < spec->tests.count; i++)
		plan->tests[i] = (struct test_state){ first_same ? first_same[i] : i, NO_TEST };
	return plan;
}

void test_plan_free(struct test_plan **plan)
{
	if (!*plan)
		return;
	group_tree_free(&(*plan)->tree);
	free((*plan)->groups);
	free((*plan)->tests);
	free(TAKE_PTR(*plan));
}

static bool is_ignored(const struct test_plan *plan, struct group_member member)
{
	return member.is_group && plan->tree.groups[member.index].rules->ignored;
}

static struct outcome outcome_of(const struct test_plan *plan, struct group_member member)
{
	if (member.is_group)
		return plan->groups[member.index].outcome;
	const struct test_result *test = &plan->result->tests[member.index];
	return (struct outcome){ test->run.verdict, test->score.value, true, member.index };
}

/* The member that the current group reached last has its outcome. */
static void end_member(struct test_plan *plan)
{
	const struct group_node *node = &plan->tree.groups[plan->group];
	struct group_state *state = &plan->groups[plan->group];
	struct group_member member = node->members[state->reached - 1];
	state->stopped = node->rules->stop_on_failure && !is_ignored(plan, member) &&
			 outcome_of(plan, member).verdict != VERDICT_OK;
}

static void check_max_score(struct test_plan *plan, const struct group_node *node, double score)
{
	struct score most = node->rules->max_score;
	if (!most.given || score <= most.value + fabs(most.value) * MAX_SCORE_SLACK ||
	    !verdict_judges_program(plan->result->run.verdict))
		return;
	auto_free char *cause = xasprintf("the group \"%s\" scored %g, past its max_score of %g",
					  node->name, score, most.value);
	result_blame_checker(plan->result, NULL, cause);
	plan->halted = true;
}

/* Settles the current group, and goes on in its parent. */
static void end_group(struct test_plan *plan)
{
	const struct group_node *node = &plan->tree.groups[plan->group];
	struct group_state *state = &plan->groups[plan->group];
	auto_free struct outcome *members = xcalloc(node->member_count, sizeof(*members));
	size_t count = 0, stopped_count = 0;
	for (size_t i = 0; i < node->member_count; i++) {
		if (is_ignored(plan, node->members[i]))
			continue;
		if (state->stopped && i >= state->reached)
			stopped_count++;
		else
			members[count++] = outcome_of(plan, node->members[i]);
	}
	state->outcome = group_outcome(node->rules, members, count, stopped_count);
	check_max_score(plan, node, state->outcome.score);
	if (plan->group != GROUP_TREE_ROOT) {
		plan->group = node->parent;
		end_member(plan);
	}
}

static bool may_start(const struct test_plan *plan, size_t group)
{
	const struct strv *required = &plan->tree.groups[group].rules->required;
	for (size_t i = 0; i < required->count; i++) {
		size_t other = group_tree_find(&plan->tree, slice_of(required->items[i]));
		if (plan->groups[other].outcome.verdict != VERDICT_OK)
			return false;
	}
	return true;
}

static bool reuse_result(struct test_plan *plan)
{
	const struct test_state *same = &plan->tests[plan->tests[plan->test].first_same];
	if (same->ran_as == NO_TEST)
		return false;
	struct test_result *test = &plan->result->tests[plan->test];
	const struct test_result *earlier = &plan->result->tests[same->ran_as];
	run_result_copy(&test->run, &earlier->run, SIZE_MAX);
	buf_add_slice(&test->message, buf_slice(&earlier->message));
	test->reused = true;
	test_plan_record(plan, same->score);
	return true;
}

bool test_plan_next(struct test_plan *plan, struct planned_test *out)
{
	while (!plan->halted) {
		const struct group_node *node = &plan->tree.groups[plan->group];
		struct group_state *state = &plan->groups[plan->group];
		if (state->stopped || state->reached == node->member_count) {
			if (plan->group == GROUP_TREE_ROOT)
				return false;
			end_group(plan);
			continue;
		}
		struct group_member member = node->members[state->reached++];
		if (!member.is_group) {
			plan->test = member.index;
			*out = (struct planned_test){ member.index, reuse_result(plan) };
			return true;
		}
		if (may_start(plan, member.index))
			plan->group = member.index;
		else
			end_member(plan);
	}
	return false;
}

static bool is_in_range(struct checker_score score)
{
	return score.kind == CHECKER_SCORE_MULTIPLIER ? score.value >= 0 && score.value <= 1
						      : fabs(score.value) <= SCORE_MAX;
}

static double test_score(const struct spec_test *test, enum verdict verdict,
			 struct checker_score score)
{
	if (verdict != VERDICT_OK)
		return test->failed_points.value;
	if (score.kind == CHECKER_SCORE_ABSOLUTE)
		return score.value;
	double points = test->points.given ? test->points.value : 1;
	return score.kind == CHECKER_SCORE_MULTIPLIER ? points * score.value : points;
}

static void show(struct test_plan *plan, size_t test)
{
	run_result_copy(&plan->result->run, &plan->result->tests[test].run, SIZE_MAX);
	plan->shown = test;
}

void test_plan_record(struct test_plan *plan, struct checker_score score)
{
	struct job_result *result = plan->result;
	struct test_result *test = &result->tests[plan->test];
	struct run_result *run = &test->run;
	if (run->verdict == VERDICT_OK && !is_in_range(score)) {
		run->verdict = VERDICT_CHECKER_ERROR;
		result_blame_checker(result, NULL,
				     score.kind == CHECKER_SCORE_MULTIPLIER
					     ? "the checker's multiplier is not between 0 and 1"
					     : "the checker's score is out of range");
	}
	struct test_state *same = &plan->tests[plan->tests[plan->test].first_same];
	if (same->ran_as == NO_TEST)
		*same = (struct test_state){ same->first_same, plan->test, score };
	bool judged = verdict_judges_program(run->verdict) && run->verdict != VERDICT_SKIPPED;
	if (plan->scored && judged)
		test->score = (struct score){ true, test_score(&plan->spec->tests.items[plan->test],
							       run->verdict, score) };
	result->passed_count += run->verdict == VERDICT_OK;

	bool cut_short = !judged || run->limit == PASSED_JOB;
	/* An earlier failure is a true verdict for a job without scores. A lower score is not. */
	plan->decided = run->verdict == VERDICT_CANCELLED || (cut_short && plan->scored);
	plan->halted = cut_short || (plan->spec->stop_on_failure && run->verdict != VERDICT_OK);
	feedback_withhold(plan->spec, test);
	/* Until the groups decide, the job shows its first test that failed, or else its last. */
	if (result->run.verdict == VERDICT_OK || plan->decided)
		show(plan, plan->test);
	feedback_fit(&plan->budget, test);
	end_member(plan);
}

static void settle_verdict(struct test_plan *plan)
{
	struct outcome whole = plan->groups[GROUP_TREE_ROOT].outcome;
	struct run_result *run = &plan->result->run;
	/* A job is never `skipped`: it keeps the verdict of the test that caused that. */
	if (plan->decided || whole.verdict == VERDICT_SKIPPED ||
	    run->verdict != plan->result->tests[plan->shown].run.verdict)
		return;
	if (!whole.has_test) {
		run_result_free(run);
		run->verdict = whole.verdict;
	} else if (whole.test != plan->shown) {
		show(plan, whole.test);
	}
}

static void list_groups(struct test_plan *plan)
{
	struct job_result *result = plan->result;
	result->groups = xcalloc(plan->tree.count, sizeof(*result->groups));
	for (size_t i = GROUP_TREE_ROOT + 1; i < plan->tree.count; i++) {
		struct outcome outcome = plan->groups[i].outcome;
		result->groups[result->group_count++] =
			(struct group_result){ xstrdup(plan->tree.groups[i].name), outcome.verdict,
					       outcome.score };
	}
}

void test_plan_finish(struct test_plan *plan)
{
	if (plan->test != NO_TEST)
		feedback_withhold_last(plan->spec, plan->result, plan->test);
	if (!plan->scored)
		return;
	if (plan->shown != NO_TEST) {
		while (plan->group != GROUP_TREE_ROOT)
			end_group(plan);
		end_group(plan);
		settle_verdict(plan);
	}
	plan->result->score = (struct score){ true, plan->groups[GROUP_TREE_ROOT].outcome.score };
	list_groups(plan);
}
