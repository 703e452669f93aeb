/* What the parts of the request's translation share. */
#pragma once

#include "base/field.h"
#include "job/spec.h"

struct request_reader {
	const cJSON *body;
	const struct language *language;
	struct limits ceiling;
	/* The limits that the request itself gives; 0 where it gives none. */
	struct limits asked;
	struct job_spec *spec;
	struct strv *warnings;
	/* The names of the fields that were ignored. */
	struct strv unknown;
	struct error *err;
};

/* Adds a warning. Past a few dozen, one last one says that there are more. */
void reader_warn(struct request_reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);
/* Notes each field of `object` that is not among `known`, with `prefix` before its name. */
void reader_note_unknown(struct request_reader *reader, const cJSON *object,
			 const char *const known[], const char *prefix);
/* Warns of the unknown fields last, so that they crowd out no other warning. Always call it. */
void reader_finish(struct request_reader *reader);

/* These leave `out` alone when `value` is NULL. `name` is the field as the user would find it. */
int reader_content(struct request_reader *reader, const cJSON *value, const char *name,
		   struct content *out);
int reader_args(struct request_reader *reader, const cJSON *value, const char *name,
		struct strv *out);
int reader_globs(struct request_reader *reader, const cJSON *value, const char *name,
		 struct strv *out);
