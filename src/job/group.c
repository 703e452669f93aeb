#include "job/group.h"

#include <math.h>

const char *const aggregate_names[] = {
	[AGGREGATE_SUM] = "sum",
	[AGGREGATE_MIN] = "min",
	[AGGREGATE_MAX] = "max",
	[AGGREGATE_AVG] = "avg",
	[AGGREGATE_AVG_OF_RUN] = "avg_of_run",
	NULL,
};

const char *const verdict_rule_names[] = {
	[RULE_FIRST_ERROR] = "first_error",
	[RULE_WORST_ERROR] = "worst_error",
	[RULE_ALWAYS_ACCEPT] = "always_accept",
	NULL,
};

int score_read(const cJSON *value, const char *name, struct score *out, struct error *err)
{
	if (!value)
		return 0;
	double number = 0;
	if (json_to_number(value, &number) < 0 || !(fabs(number) <= SCORE_MAX))
		return error_set(err, EINVAL, "%s must be a number between %g and %g", name,
				 -SCORE_MAX, SCORE_MAX);
	*out = (struct score){ true, number };
	return 0;
}
