/* The pass that comes before cJSON, for what it would take in silence or at too high a cost. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* How a tree holds NUL. */
#define JSON_PACKED_NUL "\xC0\x80"

/*
 * Checks encoding, escapes, numbers, depth and the count of values, and leaves the grammar to
 * cJSON. Adds to `packed` a copy of the text with each \u0000 as JSON_PACKED_NUL.
 */
int json_scan(struct slice text, struct buf *packed, struct error *err);

/* Sets a syntax error at a byte of the text, and returns -EINVAL. */
int json_scan_fault(struct slice text, size_t offset, const char *cause, struct error *err);
