/*
 * The comparer, against the whole-buffer reference. An input is a byte for the mode and its
 * options, a byte for the length of a piece, the expected output, "|", and the program's output.
 */
#include <assert.h>

#include "../unit/compare_reference.h"
#include "fuzz.h"
#include "judge/kattis_number.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;
	struct comparison how = { (enum compare_mode)(data[0] & 3), 0.25, data[0] & 4 };
	/* The reference reads a number of any length, and the comparer only a long fraction. */
	if (data[0] & 8 && size < KATTIS_NUMBER_BYTES)
		how = (struct comparison){ .mode = COMPARE_KATTIS,
					   .ignore_case = data[0] & 4,
					   .space_change_sensitive = data[0] & 16,
					   .absolute_tolerance = data[0] & 1 ? 0.25 : -1,
					   .relative_tolerance = data[0] & 2 ? 0.25 : -1 };
	struct slice actual = { (const char *)data + 2, size - 2 };
	struct slice expected = { 0 };
	slice_split(&actual, '|', &expected);
	assert(comparer_agrees(&how, expected, actual, 1 + (size_t)data[1]));
	assert(comparer_agrees(&how, expected, actual, actual.len));
	return 0;
}
