/* The limits of a request, and of a test. */
#pragma once

#include "api/cee/request/request_reader.h"

/*
 * Reads the limits in `object` over those in `asked`, where 0 is one that nobody gave. Sets `out`
 * to the limits that will hold, and warns of each that had to be lowered. `prefix` comes before a
 * field's name in messages.
 */
int request_read_limits(struct request_reader *reader, const cJSON *object, const char *prefix,
			struct limits *asked, struct limits *out);
