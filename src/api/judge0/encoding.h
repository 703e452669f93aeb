/* How Judge0 writes bytes and times. */
#pragma once

#include "base/json.h"

/* Skips whatever is not a base64 digit, and ends at padding. It cannot fail. */
void judge0_decode_base64(struct buf *out, struct slice text);
/* A string of the bytes: as UTF-8, or as base64 in lines of 60 that each end in LF. */
cJSON *judge0_text(struct slice bytes, bool in_base64);
/* A string of seconds, such as "0.152" or "5.0". */
cJSON *judge0_seconds(int64_t ms);
/* A string such as "2024-12-09T17:22:55.662Z". */
cJSON *judge0_moment(int64_t unix_us);
