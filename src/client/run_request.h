/* Turns the files that `cee run` was given into a request. */
#pragma once

#include "base/json.h"
#include "client/run_options.h"

/* `languages` is the server's answer to GET /languages. Reads stdin, if that is wanted. */
int run_request_build(const struct run_options *options, const cJSON *languages, cJSON **out,
		      struct error *err);
