#include "judge/group_outcome.h"

#include <math.h>
#include <stdio.h>

/* The order of the Kattis format's `worst_error`. A verdict that is no mark is worse than all. */
static int badness(enum verdict verdict)
{
	static const enum verdict best_first[] = {
		VERDICT_OK,	 VERDICT_SKIPPED, VERDICT_WRONG_ANSWER,	 VERDICT_OUTPUT_LIMIT,
		VERDICT_TIMEOUT, VERDICT_OOM,	  VERDICT_RUNTIME_ERROR,
	};
	size_t rank = 0;
	while (rank < ARRAY_SIZE(best_first) && best_first[rank] != verdict)
		rank++;
	return (int)rank;
}

static struct outcome choose_verdict(const struct spec_group *rules, const struct outcome *members,
				     size_t count)
{
	struct outcome passed = { VERDICT_OK }, failed = { VERDICT_OK };
	bool any_passed = false;
	for (size_t i = 0; i < count; i++) {
		bool has_error = badness(failed.verdict) > badness(VERDICT_SKIPPED);
		if (members[i].verdict == VERDICT_OK) {
			any_passed = true;
			passed = members[i].has_test ? members[i] : passed;
		} else if ((!has_error || rules->verdict_rule == RULE_WORST_ERROR) &&
			   badness(members[i].verdict) > badness(failed.verdict)) {
			failed = members[i];
		}
	}
	bool accepted = failed.verdict == VERDICT_OK || rules->verdict_rule == RULE_ALWAYS_ACCEPT ||
			(rules->accept_if_any_accepted && any_passed);
	return accepted ? passed : failed;
}

/* So that three thirds of 100 are 100. */
static double round_off(long double score)
{
	char text[32];
	snprintf(text, sizeof(text), "%.14Lg", score);
	return strtod(text, NULL);
}

static double aggregate(enum aggregate how, const struct outcome *members, size_t count,
			size_t stopped_count)
{
	if (!count)
		return 0;
	long double sum = 0;
	double least = members[0].score, most = least;
	for (size_t i = 0; i < count; i++) {
		sum += members[i].score;
		least = fmin(least, members[i].score);
		most = fmax(most, members[i].score);
	}
	switch (how) {
	case AGGREGATE_MIN:
		return least;
	case AGGREGATE_MAX:
		return most;
	case AGGREGATE_AVG:
		return round_off(sum / (long double)(count + stopped_count));
	case AGGREGATE_AVG_OF_RUN:
		return round_off(sum / (long double)count);
	default:
		return round_off(sum);
	}
}

struct outcome group_outcome(const struct spec_group *rules, const struct outcome *members,
			     size_t count, size_t stopped_count)
{
	size_t skipped = 0;
	for (size_t i = 0; i < count; i++)
		skipped += members[i].verdict == VERDICT_SKIPPED;
	if (count && skipped == count)
		return (struct outcome){ VERDICT_SKIPPED };

	struct outcome outcome = choose_verdict(rules, members, count);
	bool passed = outcome.verdict == VERDICT_OK;
	if (rules->points.given || (rules->failed_points.given && !passed))
		outcome.score = passed ? rules->points.value : rules->failed_points.value;
	else
		outcome.score = aggregate(rules->aggregate, members, count, stopped_count);
	return outcome;
}
