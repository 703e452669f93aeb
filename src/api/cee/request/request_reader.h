/* What the parts of the request's translation share. */
#pragma once

#include "api/request_rules.h"
#include "base/field.h"

struct request_reader {
	const cJSON *body;
	const struct request_rules *rules;
	const struct language *language;
	struct limits defaults, ceiling;
	/* The limits that the request itself gives; 0 where it gives none. */
	struct limits asked;
	struct job_spec *spec;
	/* Of the blobs that had to be read. */
	size_t read_bytes;

	/* The body is that of a problem which is to be stored. */
	bool is_problem;
	/* The stored problem that the request names, and its fields for the language; or NULL. */
	cJSON *problem;
	const cJSON *problem_files, *problem_entry;
	/* How many of the spec's files, from the first, the request itself brought. */
	size_t own_file_count;

	struct strv *warnings;
	/* May be NULL. */
	const char *warning_prefix;
	/* The names of the fields that were ignored. */
	struct strv unknown;
	struct error *err;
};

/* Parses a body that must be an object. */
int request_parse_body(struct slice body, cJSON **out, struct error *err);

/* Reads `language`, on which all other parts depend. */
int reader_language(struct request_reader *reader);
void reader_use_language(struct request_reader *reader, const struct language *language);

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
/* The same, but a blob is read into the spec. */
int reader_inline_content(struct request_reader *reader, const cJSON *value, const char *name,
			  struct content *out);
int reader_args(struct request_reader *reader, const cJSON *value, const char *name,
		struct strv *out);
int reader_checker_args(struct request_reader *reader, const cJSON *value, const char *name,
			struct strv *out);
int reader_return_output(struct request_reader *reader, const cJSON *value,
			 enum return_output *out);
int reader_globs(struct request_reader *reader, const cJSON *value, const char *name,
		 struct strv *out);
