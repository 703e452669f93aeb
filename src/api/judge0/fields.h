/* The 35 fields of a submission, and a request's choice among them. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* In the order of an answer. */
enum judge0_field {
	JUDGE0_STDOUT,
	JUDGE0_TIME,
	JUDGE0_MEMORY,
	JUDGE0_STDERR,
	JUDGE0_TOKEN,
	JUDGE0_COMPILE_OUTPUT,
	JUDGE0_MESSAGE,
	JUDGE0_STATUS,
	/* Those above are the default choice. */
	JUDGE0_STATUS_ID,
	JUDGE0_CREATED_AT,
	JUDGE0_FINISHED_AT,
	JUDGE0_EXIT_CODE,
	JUDGE0_EXIT_SIGNAL,
	JUDGE0_WALL_TIME,
	/* The rest come from the request. */
	JUDGE0_LANGUAGE,
	JUDGE0_LANGUAGE_ID,
	JUDGE0_SOURCE_CODE,
	JUDGE0_STDIN,
	JUDGE0_EXPECTED_OUTPUT,
	JUDGE0_COMPILER_OPTIONS,
	JUDGE0_ARGUMENTS,
	JUDGE0_ADDITIONAL_FILES,
	JUDGE0_CALLBACK_URL,
	JUDGE0_CPU_LIMIT,
	JUDGE0_CPU_EXTRA,
	JUDGE0_WALL_LIMIT,
	JUDGE0_MEMORY_LIMIT,
	JUDGE0_STACK_LIMIT,
	JUDGE0_PROCESS_LIMIT,
	JUDGE0_FILE_LIMIT,
	JUDGE0_RUNS,
	JUDGE0_TIME_PER_PROCESS,
	JUDGE0_MEMORY_PER_PROCESS,
	JUDGE0_REDIRECT_STDERR,
	JUDGE0_NETWORK,
	JUDGE0_FIELD_COUNT
};

#define JUDGE0_FIRST_REQUEST_FIELD JUDGE0_LANGUAGE_ID

enum judge0_kind {
	/* No request has it. */
	JUDGE0_KIND_RESULT,
	JUDGE0_KIND_ID,
	/* In base64 if `base64_encoded` says so. */
	JUDGE0_KIND_BYTES,
	JUDGE0_KIND_TEXT,
	/* Held as milliseconds, in the table too. */
	JUDGE0_KIND_SECONDS,
	JUDGE0_KIND_COUNT,
	JUDGE0_KIND_FLAG,
};

struct judge0_field_rule {
	const char *name;
	enum judge0_kind kind;
	/* For seconds and counts. */
	int64_t fallback, min, max;
};

extern const struct judge0_field_rule judge0_fields[JUDGE0_FIELD_COUNT];

/* JUDGE0_FIELD_COUNT if there is none of that name. */
enum judge0_field judge0_field_named(struct slice name);

/* What an answer shows of a submission, and how. */
struct judge0_view {
	/* A bit for each enum judge0_field. */
	uint64_t fields;
	bool in_base64;
};

#define JUDGE0_DEFAULT_FIELDS ((UINT64_C(1) << JUDGE0_STATUS_ID) - 1)

/* Only the word "true" switches a parameter on. */
bool judge0_query_flag(struct slice query, const char *name);
/* From `fields` and `base64_encoded`. The error is Judge0's own message. */
int judge0_view_read(struct slice query, struct judge0_view *out, struct error *err);
bool judge0_view_needs_request(struct judge0_view view);
