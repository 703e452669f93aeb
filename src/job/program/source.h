/* Source files, which run the same however an editor saved them. Other files are left alone. */
#pragma once

#include "config/language.h"

/* Whether the path has an extension with which a file can be the language's entry. */
bool source_can_be_entry(const struct language *language, const char *path);
/* The same, or a header, or the language's own filename. */
bool source_is_text(const struct language *language, const char *path);

/* Whether every line of the text ends in a bare CR, as on the classic Mac OS. */
bool source_has_only_cr(struct slice text);
/* Whether source_clean() would accept the text, and leave it as it is. */
bool source_is_clean(struct slice text);
/*
 * Drops a byte-order mark, and makes CRLF or such CRs into LF. UTF-16 is an error that starts with
 * `name`.
 */
int source_clean(struct buf *source, const char *name, struct error *err);
