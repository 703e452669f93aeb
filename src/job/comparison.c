#include "job/comparison.h"

#include <math.h>
#include <string.h>

#include "base/utf8.h"

static const char *const mode_names[] = {
	[COMPARE_LINES] = "lines", [COMPARE_EXACT] = "exact",	[COMPARE_TOKENS] = "tokens",
	[COMPARE_FLOAT] = "float", [COMPARE_KATTIS] = "kattis",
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

static int read_tolerance(const char *flag, const char *text, double *out, struct error *err)
{
	char *end = NULL;
	*out = text ? strtod(text, &end) : 0;
	if (!text || end == text || *end || !isfinite(*out) || *out < 0)
		return error_set(err, EINVAL,
				 "%s must be followed by a number that is not negative", flag);
	return 0;
}

int comparison_apply_flags(struct comparison *how, const struct strv *flags, struct error *err)
{
	if (how->mode != COMPARE_KATTIS)
		return 0;
	how->absolute_tolerance = how->relative_tolerance = -1;
	bool case_sensitive = false;
	int r = 0;
	for (size_t i = 0; i < flags->count && r == 0; i++) {
		const char *flag = flags->items[i];
		if (strcmp(flag, "case_sensitive") == 0) {
			case_sensitive = true;
		} else if (strcmp(flag, "space_change_sensitive") == 0) {
			how->space_change_sensitive = true;
		} else if (strcmp(flag, "float_absolute_tolerance") == 0) {
			r = read_tolerance(flag, flags->items[++i], &how->absolute_tolerance, err);
		} else if (strcmp(flag, "float_relative_tolerance") == 0) {
			r = read_tolerance(flag, flags->items[++i], &how->relative_tolerance, err);
		} else if (strcmp(flag, "float_tolerance") == 0) {
			r = read_tolerance(flag, flags->items[++i], &how->relative_tolerance, err);
			how->absolute_tolerance = how->relative_tolerance;
		} else {
			r = error_set(err, EINVAL,
				      "the flag \"%s\" is unknown; use case_sensitive, "
				      "space_change_sensitive, float_tolerance, "
				      "float_absolute_tolerance or float_relative_tolerance",
				      utf8_excerpt(slice_of(flag)).text);
		}
	}
	how->ignore_case |= !case_sensitive;
	return r;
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
