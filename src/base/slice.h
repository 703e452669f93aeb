/* Borrowed bytes with their length. A slice may hold NUL and is not terminated. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct slice {
	const char *data;
	size_t len;
};

#define SLICE(literal) ((struct slice){ "" literal, sizeof(literal) - 1 })
/* The arguments for printf's "%.*s". */
#define SLICE_ARGS(slice) (int)(slice).len, (slice).len ? (slice).data : ""

/* NULL gives the empty slice. */
struct slice slice_of(const char *text);
/* At most `len` bytes from `offset`; empty when that is past the end. */
struct slice slice_at(struct slice from, size_t offset, size_t len);
void slice_skip(struct slice *from, size_t count);
/* Without leading and trailing ASCII white space. */
struct slice slice_trim(struct slice from);

bool slice_equal(struct slice a, struct slice b);
bool slice_equal_nocase(struct slice a, struct slice b);
bool slice_is(struct slice a, const char *text);
bool slice_is_nocase(struct slice a, const char *text);
bool slice_starts_with(struct slice from, const char *prefix);
bool slice_ends_with(struct slice from, const char *suffix);
bool slice_contains(struct slice from, char byte);
/* Skips `prefix` if it is there. */
bool slice_consume(struct slice *from, const char *prefix);

/*
 * Moves the bytes before the next `separator` (or all, if there is none) from `rest` to `piece`,
 * and drops the separator. False if `rest` was empty.
 */
bool slice_split(struct slice *rest, char separator, struct slice *piece);

/* A whole decimal number with an optional minus: -EINVAL, or -ERANGE outside min..max. */
int slice_to_int(struct slice text, int64_t min, int64_t max, int64_t *out);

/* A terminated copy that the caller frees. */
char *slice_dup(struct slice from);
