/* A group's verdict and score, from those of its members. */
#pragma once

#include "job/group.h"
#include "job/verdict.h"

/* Of a test or a group. One that was skipped has the score 0. */
struct outcome {
	enum verdict verdict;
	double score;
	/* The index of a test that has this verdict. A group that always accepts may have none. */
	bool has_test;
	size_t test;
};

/* The group's own stop_on_failure skipped `stopped_count` more members than these. */
struct outcome group_outcome(const struct spec_group *rules, const struct outcome *members,
			     size_t count, size_t stopped_count);
