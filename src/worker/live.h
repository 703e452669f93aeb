/* Turns a live job's progress into events. */
#pragma once

#include "job/result.h"
#include "worker/keeper.h"

/* One run of one job. */
struct live_feed {
	struct keeper *keeper;
	int64_t run;
	size_t bytes;
	/* Output was dropped, so none may follow: readers take the rest from the result. */
	bool output_ended;
};

void live_status(struct live_feed *feed, const char *status);
/* `test` is -1 outside tests. */
void live_output(struct live_feed *feed, const char *stream, int test, struct slice bytes);
void live_test(struct live_feed *feed, size_t index, const struct test_result *test);
