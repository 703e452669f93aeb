#include "job/comparison.h"

#include <string.h>

static const char *const mode_names[] = {
	[COMPARE_LINES] = "lines",
	[COMPARE_EXACT] = "exact",
	[COMPARE_TOKENS] = "tokens",
	[COMPARE_FLOAT] = "float",
};

/* Stored results hold these sentences, so they must not change. */
static const char *const messages[] = {
	[DIFFERENCE_CONTENT] = "the output differs",
	[DIFFERENCE_TOO_SHORT] = "the output ends too early",
	[DIFFERENCE_TOO_LONG] = "the output goes on past the expected end",
	[DIFFERENCE_CUT] = "the output was cut at MAX_OUTPUT_BYTES",
};

const char *compare_mode_name(enum compare_mode mode)
{
	return mode_names[mode];
}

int compare_mode_parse(struct slice name, enum compare_mode *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(mode_names); i++) {
		if (slice_is_nocase(name, mode_names[i])) {
			*out = (enum compare_mode)i;
			return 0;
		}
	}
	return -EINVAL;
}

void difference_free(struct difference *difference)
{
	buf_free(&difference->expected);
	buf_free(&difference->actual);
	*difference = (struct difference){ 0 };
}

const char *difference_message(enum difference_kind kind)
{
	return messages[kind];
}

enum difference_kind difference_kind_of(const char *message)
{
	for (size_t i = 0; i < ARRAY_SIZE(messages); i++)
		if (strcmp(message, messages[i]) == 0)
			return (enum difference_kind)i;
	return DIFFERENCE_CONTENT;
}
