#include "judge/kattis_number.h"

#include <ctype.h>
#include <math.h>

void kattis_number_add(struct kattis_number *number, struct slice piece)
{
	for (size_t i = 0; i < piece.len && !number->too_long; i++) {
		char byte = piece.data[i];
		bool in_fraction = number->in_fraction && isdigit((unsigned char)byte);
		number->in_fraction = in_fraction || byte == '.';
		if (in_fraction && number->len >= KATTIS_NUMBER_BYTES)
			continue;
		number->too_long = number->len == sizeof(number->text) - 1;
		if (!number->too_long)
			number->text[number->len++] = byte;
	}
	number->text[number->len] = '\0';
}

static bool read_value(const struct kattis_number *number, double *out)
{
	char *end = NULL;
	*out = strtod(number->text, &end);
	return number->len && !number->too_long && end == number->text + number->len &&
	       isfinite(*out);
}

bool kattis_numbers_agree(const struct comparison *how, struct slice expected,
			  const struct kattis_number *actual)
{
	struct kattis_number answer;
	kattis_number_clear(&answer);
	kattis_number_add(&answer, expected);
	double want = 0;
	double got = 0;
	if (!read_value(&answer, &want) || !read_value(actual, &got))
		return false;
	double error = fabs(want - got);
	return error <= how->absolute_tolerance || error <= how->relative_tolerance * fabs(want);
}
