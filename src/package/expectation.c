#include "package/expectation.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "package/submissions.h"

/* Scores are sums of fractions, such as 100 / 3. */
#define SCORE_TOLERANCE 1e-6

/* 0 for a test that did not run. The format has no verdict for too much output. */
static unsigned outcome_of(const cJSON *run)
{
	static const struct {
		const char *verdict;
		unsigned outcomes;
	} table[] = {
		{ "ok", OUTCOME_AC },	    { "wrong_answer", OUTCOME_WA },
		{ "timeout", OUTCOME_TLE }, { "runtime_error", OUTCOME_RTE },
		{ "oom", OUTCOME_RTE },	    { "output_limit", OUTCOME_WA | OUTCOME_RTE },
	};
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (strcmp(json_get_text(run, "verdict", ""), table[i].verdict) == 0)
			return table[i].outcomes;
	return 0;
}

static void add_outcomes(struct buf *out, unsigned outcomes)
{
	static const char *const names[] = { "ok", "wrong_answer", "timeout", "runtime_error" };
	const char *separator = "";
	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++) {
		if (!(outcomes & 1U << bit))
			continue;
		buf_printf(out, "%s%s", separator, names[bit]);
		separator = " or ";
	}
}

static bool is_about(const struct package_rule *rule, const struct package_submission *submission)
{
	return submissions_glob_matches(&rule->submissions, submission->name);
}

static bool covers(const struct package_rule *rule, const cJSON *run)
{
	return !rule->tests.count ||
	       submissions_glob_matches(&rule->tests, json_get_text(run, "name", ""));
}

static bool is_ignored(const struct package *package, size_t test_index)
{
	const struct package_group *group =
		test_index < package->test_count ? package->tests[test_index].group : NULL;
	while (group && !group->is_ignored)
		group = group->parent;
	return group;
}

static const cJSON *first_failure(const struct package *package, const cJSON *result)
{
	size_t index = 0;
	const cJSON *test, *tests = json_get(result, "tests");
	cJSON_ArrayForEach(test, tests) {
		if (!is_ignored(package, index++) && outcome_of(test) & ~(unsigned)OUTCOME_AC)
			return test;
	}
	return NULL;
}

static void add_failure(struct buf *why, const cJSON *test)
{
	const char *message = json_get_text(test, "message", "");
	buf_printf(why, "%s is %s", json_get_text(test, "name", ""),
		   json_get_text(test, "verdict", ""));
	if (strcmp(json_get_text(test, "limit", ""), "wall") == 0)
		buf_add_text(why, " by wall time");
	if (*message)
		buf_printf(why, " (%.*s)", (int)strcspn(message, "\r\n"), message);
}

static bool each_test_agrees(const struct package *package, const struct package_rule *rule,
			     const cJSON *result, struct buf *why)
{
	bool has_required = rule->required == OUTCOME_ANY;
	size_t index = 0;
	const cJSON *test, *tests = json_get(result, "tests");
	cJSON_ArrayForEach(test, tests) {
		bool is_exempt =
			is_ignored(package, index++) && !package_rules_cover_every_test(package);
		unsigned outcome = outcome_of(test);
		if (is_exempt || !outcome || !covers(rule, test))
			continue;
		has_required |= (outcome & rule->required) != 0;
		if (!(outcome & rule->permitted)) {
			add_failure(why, test);
			return false;
		}
	}
	if (!has_required) {
		buf_printf(why, "no test%s%s is ", rule->tests.count ? " of " : "",
			   rule->tests.count ? rule->tests.items[0] : "");
		add_outcomes(why, rule->required);
	}
	return has_required;
}

/* Where a group accepts a partial solution, the verdict is `ok`, and its first failure counts. */
static bool verdict_agrees(const struct package *package, const struct package_rule *rule,
			   const cJSON *result, struct buf *why)
{
	const cJSON *failure = first_failure(package, result);
	if ((outcome_of(result) | outcome_of(failure)) & rule->required)
		return true;
	if (failure)
		add_failure(why, failure);
	else
		buf_add_text(why, "it passes every test");
	return false;
}

static double score_of(const cJSON *run)
{
	double score = 0;
	json_to_number(json_get(run, "score"), &score);
	return score;
}

static bool score_is_partial(const struct package *package, const cJSON *result, struct buf *why)
{
	const cJSON *failure = first_failure(package, result);
	/* A validator's own scores can be partial with no failure, and may have no maximum. */
	bool is_full = isfinite(package->full_score)
			       ? fabs(score_of(result) - package->full_score) <= SCORE_TOLERANCE
			       : !failure && !package->validator.files.paths.count;
	if (is_full) {
		buf_add_text(why, "it has the full score");
		return false;
	}
	if (!failure || outcome_of(result) == OUTCOME_AC || score_of(result) > 0)
		return true;
	buf_add_text(why, "it has no score: ");
	add_failure(why, failure);
	return false;
}

static bool is_in_range(const struct package_rule *rule, const cJSON *run, struct buf *why)
{
	if (score_of(run) >= rule->min_score - SCORE_TOLERANCE &&
	    score_of(run) <= rule->max_score + SCORE_TOLERANCE)
		return true;
	buf_printf(why, "%s scores %g, not %g", json_get_text(run, "name", "it"), score_of(run),
		   rule->min_score);
	if (rule->max_score > rule->min_score)
		buf_printf(why, " to %g", rule->max_score);
	return false;
}

/* A glob of tests bounds the score of the highest groups that it matches. */
static bool score_agrees(const struct package_rule *rule, const cJSON *result, struct buf *why)
{
	if (!rule->tests.count)
		return is_in_range(rule, result, why);
	auto_buf struct buf checked = { 0 };
	const cJSON *group, *groups = json_get(result, "groups");
	cJSON_ArrayForEach(group, groups) {
		const char *name = json_get_text(group, "name", "");
		if (!covers(rule, group) ||
		    (checked.len && slice_starts_with(slice_of(name), buf_text(&checked))))
			continue;
		if (!is_in_range(rule, group, why))
			return false;
		buf_truncate(&checked, 0);
		buf_printf(&checked, "%s/", name);
	}
	if (!checked.len)
		buf_printf(why, "%s is no group with a score", rule->tests.items[0]);
	return checked.len > 0;
}

static bool message_agrees(const struct package_rule *rule, const cJSON *result, struct buf *why)
{
	const cJSON *test, *tests = json_get(result, "tests");
	cJSON_ArrayForEach(test, tests) {
		if (covers(rule, test) && strstr(json_get_text(test, "message", ""), rule->message))
			return true;
	}
	buf_printf(why, "no message holds \"%s\"", rule->message);
	return false;
}

static bool rule_is_met(const struct package *package, const struct package_rule *rule,
			const cJSON *result, struct buf *why)
{
	if (rule->kind == RULE_VERDICT && !verdict_agrees(package, rule, result, why))
		return false;
	if (rule->kind == RULE_PARTIAL_SCORE && !score_is_partial(package, result, why))
		return false;
	if (rule->kind == RULE_EACH_TEST && !each_test_agrees(package, rule, result, why))
		return false;
	return (!rule->has_score || score_agrees(rule, result, why)) &&
	       (!rule->message || message_agrees(rule, result, why));
}

/* The first line of the compiler's that names an error, else its first. */
static void add_compile_error(struct buf *why, const cJSON *result)
{
	struct slice rest = slice_trim(slice_of(json_get_text(result, "stderr", ""))), line,
		     found = { 0 };
	while (slice_split(&rest, '\n', &line)) {
		bool is_error = memmem(line.data, line.len, "error", strlen("error"));
		if (is_error || !found.len)
			found = line;
		if (is_error)
			break;
	}
	buf_printf(why, "it does not compile: %.*s", SLICE_ARGS(found));
}

static bool was_cut_short(const cJSON *result)
{
	const cJSON *test, *tests = json_get(result, "tests");
	cJSON_ArrayForEach(test, tests) {
		if (strcmp(json_get_text(test, "limit", ""), "job") == 0)
			return true;
	}
	return false;
}

bool expectation_is_met(const struct package *package, const struct package_submission *submission,
			const cJSON *result, struct buf *why)
{
	const char *verdict = json_get_text(result, "verdict", "");
	bool compiled = strcmp(verdict, "compile_error") != 0, should_compile = true;
	for (size_t i = 0; i < package->rule_count; i++)
		if (is_about(&package->rules[i], submission))
			should_compile &= package->rules[i].kind != RULE_COMPILE_ERROR;
	if (!compiled && should_compile)
		add_compile_error(why, result);
	if (!compiled)
		return !should_compile;
	if (!outcome_of(result) || was_cut_short(result) || !should_compile) {
		buf_add_text(why, !outcome_of(result) ? json_get_text(result, "error", verdict)
				  : should_compile
					  ? "its tests together passed the server's MAX_JOB_SECONDS"
					  : "it compiles");
		return false;
	}
	for (size_t i = 0; i < package->rule_count; i++)
		if (is_about(&package->rules[i], submission) &&
		    !rule_is_met(package, &package->rules[i], result, why))
			return false;
	return true;
}

bool expectation_exists(const struct package *package, const struct package_submission *submission)
{
	for (size_t i = 0; i < package->rule_count; i++) {
		const struct package_rule *rule = &package->rules[i];
		bool asks = rule->kind != RULE_EACH_TEST || rule->permitted != OUTCOME_ANY ||
			    rule->required != OUTCOME_ANY || rule->has_score || rule->message;
		if (asks && is_about(rule, submission))
			return true;
	}
	return false;
}

bool expectation_bounds_time_limit(const struct package *package,
				   const struct package_submission *submission)
{
	for (size_t i = 0; i < package->rule_count; i++)
		if (package->rules[i].bounds_time_limit && is_about(&package->rules[i], submission))
			return true;
	return false;
}

double expectation_slowest_seconds(const struct package *package,
				   const struct package_submission *submission, const cJSON *result)
{
	int64_t slowest_ns = 0;
	for (size_t i = 0; i < package->rule_count; i++) {
		const struct package_rule *rule = &package->rules[i];
		if (!rule->bounds_time_limit || !is_about(rule, submission))
			continue;
		const cJSON *test, *tests = json_get(result, "tests");
		cJSON_ArrayForEach(test, tests) {
			int64_t ns = json_get_int(test, "cpu_time_used", 0);
			/* A program that an interactor has rejected may run on, to no effect. */
			bool counts = outcome_of(test) != OUTCOME_TLE &&
				      !(package->is_interactive && outcome_of(test) == OUTCOME_WA);
			if (counts && ns > slowest_ns && covers(rule, test))
				slowest_ns = ns;
		}
	}
	return (double)slowest_ns / (double)NS_PER_SECOND;
}

double expectation_time_limit(const struct package *package, double slowest_seconds)
{
	double resolution = package->limits.time_resolution_seconds;
	double steps = ceil(slowest_seconds * package->limits.time_multiplier / resolution - 1e-9);
	return fmax(steps, 1) * resolution;
}
