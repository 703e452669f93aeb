/* A request's `problem`: a stored problem gives it everything but the program. */
#pragma once

#include "api/cee/request/request_reader.h"

/* What is stored is {"format": PROBLEM_FORMAT, "problem": the body, with its blobs' sizes}. */
#define PROBLEM_FORMAT 1
/* The key, in a field by language, for each language that has no key of its own. */
#define PROBLEM_OTHER_LANGUAGES "*"

/* Gives the body of a stored problem. -EPROTO if it is damaged, or of a later format. */
int problem_decode(struct slice stored, cJSON **out, struct error *err);

/* Checks a problem's `forbid`. */
int problem_check_forbid(const cJSON *problem, struct error *err);

/*
 * If `body` names a problem, loads that, refuses what may not stand beside it, and adds its fields.
 * `body` is the reader's. Comes after the language.
 */
int request_merge_problem(struct request_reader *reader, cJSON *body);

/*
 * Adds to `body` what `problem` has for one language: under `key`, or with NULL under the reader's
 * language, or else under "*".
 */
void request_add_language_fields(struct request_reader *reader, cJSON *body, const cJSON *problem,
				 const char *key);
