/* The body of a request to Judge0: JSON, or a form of either kind. */
#pragma once

#include "base/json.h"

/*
 * Gives an object. Of a form it keeps the fields of a submission, as strings. -EINVAL for a body
 * that is neither, and -E2BIG past the limits on JSON.
 */
int judge0_parse_body(struct slice content_type, struct slice body, cJSON **out, struct error *err);
