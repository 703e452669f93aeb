/*
 * A check of JSON text before cJSON parses it. cJSON accepts some invalid text without a word, and
 * would allocate for any number of values.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define JSON_MAX_DEPTH 32
#define JSON_MAX_VALUES 100000
#define JSON_MAX_LARGE_VALUES 500000

/* Stands for NUL in the strings of a parsed tree, since cJSON's strings end at a real one. */
#define JSON_PACKED_NUL "\xC0\x80"

/*
 * Checks encoding, escapes, numbers, depth and the count of values, and leaves the grammar to
 * cJSON. Adds to `packed` a copy of the text with each \u0000 as JSON_PACKED_NUL.
 */
int json_scan(struct slice text, long max_values, struct buf *packed, struct error *err);

/* Sets a syntax error at a byte of the text, and returns -EINVAL. */
int json_scan_fault(struct slice text, size_t offset, const char *cause, struct error *err);
