/*
 * The comparer, against the whole-buffer reference. An input is a byte for the mode and the letter
 * case, a byte for the length of a piece, the expected output, "|", and the program's output.
 */
#include <assert.h>

#include "../unit/compare_reference.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;
	struct comparison how = { (enum compare_mode)(data[0] & 3), 0.25, data[0] & 4 };
	struct slice actual = { (const char *)data + 2, size - 2 };
	struct slice expected = { 0 };
	slice_split(&actual, '|', &expected);
	assert(comparer_agrees(&how, expected, actual, 1 + (size_t)data[1]));
	assert(comparer_agrees(&how, expected, actual, actual.len));
	return 0;
}
