/*
 * What comparer.c shares with its matchers, which are the other comparer_*.c but for the marks.
 */
#pragma once

#include <endian.h>
#include <string.h>
#include <sys/param.h>

#include "job/comparison.h"
#include "judge/comparer_marks.h"
#include "judge/kattis_number.h"

/* A longer token is never read as a number. */
#define NUMBER_MAX_LEN 400

struct lines_state {
	/* The output's line has parted from the expected one, maybe only by trailing blanks. */
	bool parted;
	/* The last byte was a CR, so an LF now belongs to the same line end. */
	bool after_cr;
	/* These two are set with `differs`. The first says which mark has the difference. */
	enum mark_name place;
	bool extra_line;
};

struct tokens_state {
	/* How much of the output's token was read; 0 between tokens. */
	size_t len;
	struct slice expected;
	/* The token does not start as the expected one does. It may still be a number near it. */
	bool text_differs;
	/* The token so far, for `float` and for `kattis`. */
	char text[NUMBER_MAX_LEN];
	struct kattis_number number;
};

struct comparer {
	struct comparison how;
	const struct matcher *matcher;
	struct slice expected;
	/* How much of `expected` was matched; once `differs` is set, where the difference is. */
	size_t expected_at;
	bool differs;
	/* No more output can change the verdict or the difference. */
	bool settled;
	/* Output is held here until there is enough to tell whether it starts with a BOM. */
	char first_bytes[3];
	size_t first_len;
	bool started;
	struct marks marks;
	struct lines_state lines;
	struct tokens_state tokens;
	/* See comparer_on_progress(). It was last called at this offset of `expected`. */
	void (*forget)(void *context);
	void *forget_context;
	size_t forgot_at;
};

struct matcher {
	/* Optional. Called before the first piece. */
	void (*start)(struct comparer *comparer);
	/* Reads a piece, which starts at the offset `marks.end.offset` of the output. */
	void (*read)(struct comparer *comparer, struct slice piece);
	/* As comparer_finish(). */
	bool (*finish)(struct comparer *comparer, struct difference *difference);
};

extern const struct matcher exact_matcher;
extern const struct matcher lf_lines_matcher;
extern const struct matcher lines_matcher;
extern const struct matcher tokens_matcher;

/* The `finish` of a matcher that keeps MARK_MISMATCH where the output stopped matching. */
bool comparer_finish_at_mismatch(struct comparer *comparer, struct difference *difference);

/* Describes a difference at `mark` and `expected_at`, for an output that ends at `output_len`. */
void comparer_describe(const struct comparer *comparer, const struct mark *mark, size_t output_len,
		       struct difference *difference);

/* A scan of `expected` that has no bound goes in steps of this, and notes each. */
#define SCAN_STEP_BYTES (4 * MIB)

static inline void comparer_note_reading(struct comparer *comparer, size_t at)
{
	if (comparer->forget &&
	    MAX(at, comparer->forgot_at) - MIN(at, comparer->forgot_at) >= SCAN_STEP_BYTES) {
		comparer->forget(comparer->forget_context);
		comparer->forgot_at = at;
	}
}

/* Where `skip` stops in `expected`, going from `at`. */
static inline size_t comparer_skip_expected(struct comparer *comparer, size_t at,
					    size_t (*skip)(struct slice text, size_t at))
{
	for (;;) {
		size_t end = MIN(comparer->expected.len, at + SCAN_STEP_BYTES);
		at = skip((struct slice){ comparer->expected.data, end }, at);
		comparer_note_reading(comparer, at);
		if (at < end || end == comparer->expected.len)
			return at;
	}
}

/* Whether an output of `output_len` bytes is long enough to fill the mismatch's excerpt. */
static inline bool comparer_fills_excerpt(const struct comparer *comparer, size_t output_len)
{
	return output_len >= comparer->marks.named[MARK_MISMATCH].offset + MARK_BYTES_AFTER;
}

/* Eight bytes with their ASCII capitals in lower case. */
static inline uint64_t lower_case_bytes(uint64_t bytes)
{
	const uint64_t each = 0x0101010101010101;
	/* Each sum carries into a byte's top bit if that byte is at least the letter. */
	uint64_t low_bits = bytes & (0x7F * each);
	uint64_t from_a = low_bits + (0x80 - 'A') * each;
	uint64_t past_z = low_bits + (0x80 - 'Z' - 1) * each;
	return bytes | (from_a & ~past_z & ~bytes & (0x80 * each)) >> 2;
}

/* How many bytes at the start of `output` equal those of `expected` from `expected_at` on. */
static inline size_t comparer_common_len(const struct comparer *comparer, size_t expected_at,
					 const char *output, size_t output_len)
{
	const char *expected = comparer->expected.data + expected_at;
	size_t limit = MIN(output_len, comparer->expected.len - expected_at);
	bool ignore_case = comparer->how.ignore_case;
	size_t len = 0;
	for (uint64_t want, got; len + sizeof(want) <= limit; len += sizeof(want)) {
		memcpy(&want, expected + len, sizeof(want));
		memcpy(&got, output + len, sizeof(got));
		uint64_t unequal =
			ignore_case ? lower_case_bytes(want) ^ lower_case_bytes(got) : want ^ got;
		if (unequal)
			return len + (size_t)__builtin_ctzll(le64toh(unequal)) / 8;
	}
	for (; len < limit; len++) {
		unsigned char want = (unsigned char)expected[len];
		unsigned char got = (unsigned char)output[len];
		if (want != got &&
		    !(ignore_case && lower_case_bytes(want) == lower_case_bytes(got)))
			break;
	}
	return len;
}
