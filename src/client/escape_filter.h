/*
 * Lets through to a terminal only text, colours and what draws on its screen. A program then cannot
 * set the title or the clipboard, make a link, or have the terminal type an answer. Pure.
 */
#pragma once

#include "base/buf.h"

/* Starts zeroed. */
struct escape_filter {
	/* The sequence, or the character, that has begun. */
	char held[64];
	size_t held_len;
	/* Within a sequence that is dropped: text up to a terminator, or overlong parameters. */
	bool in_string, in_parameters;
	/* Something has passed that changes the terminal's state; and it shows its other screen. */
	bool has_changed_state, on_alternate_screen;
};

/* Adds what may pass of `bytes`, however the output is cut into pieces. */
void escape_filter_add(struct escape_filter *filter, struct buf *out, struct slice bytes);
/* What puts the terminal back as a shell expects it. Async-signal-safe. */
struct slice escape_filter_undoing(const struct escape_filter *filter);
