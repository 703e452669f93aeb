/* A token read as a number, piece by piece, as the Kattis format's default validator reads it. */
#pragma once

#include "job/comparison.h"

/* Digits of a fraction past this are beyond a double, and are dropped. An exponent may follow. */
#define KATTIS_NUMBER_BYTES 480

/* Starts cleared. */
struct kattis_number {
	char text[KATTIS_NUMBER_BYTES + 32];
	size_t len;
	/* Only digits have followed a point. */
	bool in_fraction;
	/* The token is no number, whatever follows. */
	bool too_long;
};

static inline void kattis_number_clear(struct kattis_number *number)
{
	number->len = 0;
	number->in_fraction = number->too_long = false;
}

void kattis_number_add(struct kattis_number *number, struct slice piece);
/* Whether both are finite numbers, and within either of the tolerances. */
bool kattis_numbers_agree(const struct comparison *how, struct slice expected,
			  const struct kattis_number *actual);
