/* Turns --tests and --expected-output into a request's `tests`. */
#pragma once

#include "base/json.h"
#include "client/run_options.h"

/* Adds to `used` the real path of each file that it reads. */
int run_tests_add(cJSON *request, const struct run_options *options, struct strv *used,
		  struct error *err);
