/* Turns a live job's progress into events. */
#pragma once

#include "job/result/result.h"
#include "worker/lease_renewer.h"

/* One run of one job. */
struct live_events {
	struct lease_renewer *renewer;
	int64_t run;
	size_t bytes;
	/* Output was dropped, so none may follow: readers take the rest from the result. */
	bool output_ended;
};

void live_status(struct live_events *events, const char *status);
/* `test` is -1 outside tests. */
void live_output(struct live_events *events, const char *stream, int test, struct slice bytes);
void live_test(struct live_events *events, size_t index, const struct test_result *test);
