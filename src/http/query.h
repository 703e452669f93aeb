/* A URL's query string, read as browsers read it. A failure names the parameter. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/*
 * Sets `*out` to a copy that the caller frees, or to NULL if the parameter is absent or empty.
 * -EINVAL if it is not UTF-8, holds NUL, or is given twice with different values.
 */
int query_text(struct slice query, const char *name, char **out, struct error *err);

/* These leave `*out` as it is if the parameter is absent or empty. */
int query_int(struct slice query, const char *name, int64_t min, int64_t max, int64_t *out,
	      struct error *err);
int query_bool(struct slice query, const char *name, bool *out, struct error *err);
/* One of the NULL-terminated `choices`, in any letter case. */
int query_choice(struct slice query, const char *name, const char *const choices[],
		 const char **out, struct error *err);

/* Replaces `out` with a name or a value. A % that starts no escape stands for itself. */
void query_decode(struct buf *out, struct slice text);

/* Adds "&name=value", escaped. */
void query_add(struct buf *out, const char *name, struct slice value);
