/* Holding the API's result for one of the package's submissions against the package's rules. */
#pragma once

#include "package/package.h"

/* Whether any rule says what the submission should get. */
bool expectation_exists(const struct package *package, const struct package_submission *submission);
/* If not, adds the first reason to `why`. */
bool expectation_is_met(const struct package *package, const struct package_submission *submission,
			const cJSON *result, struct buf *why);

/* Whether the time limit must leave room for some of its tests. */
bool expectation_bounds_time_limit(const struct package *package,
				   const struct package_submission *submission);
/* The CPU time of the slowest of those tests. A test that timed out does not count. */
double expectation_slowest_seconds(const struct package *package,
				   const struct package_submission *submission,
				   const cJSON *result);
/* The format's time limit for a slowest accepted time. */
double expectation_time_limit(const struct package *package, double slowest_seconds);
