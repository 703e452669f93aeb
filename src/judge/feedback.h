/* What a result may show of each test, and how much, so that its size has a bound. */
#pragma once

#include "job/result/result.h"
#include "job/spec.h"

/* Drops what `return_output` leaves out. A hidden test loses its difference and message too. */
void feedback_withhold(const struct job_spec *spec, struct test_result *test);
/* The same for the test on which a job ended, and for the output of a checker that failed there. */
void feedback_withhold_last(const struct job_spec *spec, struct job_result *result, size_t test);

/* What is left for the tests that are still to come. */
struct feedback_budget {
	size_t tests;
	size_t output_bytes, message_bytes;
	/* However much the earlier tests took, each later one gets this much. */
	size_t min_stream_bytes, min_message_bytes;
};

struct feedback_budget feedback_budget(const struct job_spec *spec);
/* Cuts the test's streams and message to its share. Call it at most once for each test. */
void feedback_fit(struct feedback_budget *budget, struct test_result *test);
