/* A submission's fields as the client sent them, checked, with the defaults filled in. */
#pragma once

#include "api/judge0/fields.h"
#include "api/judge0/language.h"

struct judge0_value {
	/* It is neither absent nor null. */
	bool given;
	/* Milliseconds, a count, or 1 for true. */
	int64_t number;
	struct buf bytes;
};

/* Starts zeroed. */
struct judge0_request {
	struct judge0_value values[JUDGE0_FIELD_COUNT];
	/* Its `runs_on` is NULL if the id is bad. */
	struct judge0_language language;
	/* The body of a 422: {"field": ["message", ...]}. NULL while all is well. */
	cJSON *faults;
};

void judge0_request_free(struct judge0_request *request);
#define auto_judge0_request CLEANUP(judge0_request_free)

/* What a request is read against. */
struct judge0_reading {
	const struct judge0_languages *languages;
	bool in_base64;
	/* It came to Extra CE, which has no archived ids. */
	bool is_extra;
};

/* Notes every fault that needs no spec to be seen. What is no object has no fields. */
void judge0_request_read(const cJSON *body, const struct judge0_reading *reading,
			 struct judge0_request *out);
void judge0_request_fault(struct judge0_request *request, enum judge0_field field,
			  const char *format, ...) PRINTF_LIKE(3, 4);
/* Whether the field is absent, or only white space. */
bool judge0_is_blank(const struct judge0_request *request, enum judge0_field field);

/*
 * Adds what is stored as the job's request: an object with each field that has a value, `language`
 * and `format`. Bytes that are not UTF-8 are {"base64": ...}, and times are numbers of seconds.
 */
void judge0_request_encode(struct buf *out, const struct judge0_request *request);
/* NULL if the bytes are not of that form. */
cJSON *judge0_request_decode(struct slice stored);
/* A field of that object as an answer has it, or NULL for null. `stored` may be NULL. */
cJSON *judge0_request_echo(const cJSON *stored, enum judge0_field field, bool in_base64);
