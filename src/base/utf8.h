/* UTF-8 as Unicode defines it: no overlong forms and no surrogates. NUL is valid. */
#pragma once

#include <locale.h>

#include "base/buf.h"

#define UTF8_BOM "\xEF\xBB\xBF"

/* The length of the character that starts `text`; 0 if there is no valid one. */
size_t utf8_char_len(struct slice text);
bool utf8_valid(struct slice text);
/* The length of `text` without an unfinished character at its end. */
size_t utf8_boundary(struct slice text);
/* At most `max_bytes` of `text`, cut between characters. */
struct slice utf8_cut(struct slice text, size_t max_bytes);
/* Adds `text` with U+FFFD for each invalid byte. */
void utf8_repair(struct buf *out, struct slice text);
/* Adds `text` fit for a terminal or a message: control and invalid bytes become \xNN. */
void utf8_printable(struct buf *out, struct slice text);
/* Whether a file starts the way that UTF-16 or UTF-32 text does. */
bool utf8_is_wide(struct slice file);

/* A short, printable copy of a user's text for a message: utf8_excerpt(text).text. */
struct excerpt {
	char text[272];
};
struct excerpt utf8_excerpt(struct slice text);

/*
 * libarchive converts names to the thread's locale, and in "C" it refuses all but ASCII. Between
 * these two calls that locale is UTF-8, if the host has it.
 */
struct utf8_locale {
	locale_t own;
	locale_t before;
};
struct utf8_locale utf8_locale_enter(void);
void utf8_locale_leave(struct utf8_locale locale);
