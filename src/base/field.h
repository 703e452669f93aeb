/*
 * Typed fields of a user's JSON. Each reader takes a value that is NULL when the field is absent,
 * and then leaves `out` alone. An error starts with `name`, the field as the user would find it.
 */
#pragma once

#include "base/json.h"
#include "base/strv.h"

/* A field's name, such as "tests[17].stdin": field_name(...).text. */
struct field_name {
	char text[320];
};
struct field_name field_name(const char *format, ...) PRINTF_LIKE(1, 2);

int field_wrong_type(const cJSON *value, const char *name, const char *wanted, struct error *err);

/* A string without NUL. `*out` borrows from the value. */
int field_text(const cJSON *value, const char *name, const char **out, struct error *err);
/* An array of such strings; -E2BIG for more than `max_count`. */
int field_list(const cJSON *value, const char *name, size_t max_count, struct strv *out,
	       struct error *err);
/* The same, and -E2BIG for more than `max_bytes` in all. */
int field_sized_list(const cJSON *value, const char *name, size_t max_count, size_t max_bytes,
		     struct strv *out, struct error *err);
/* An object of variables, as "NAME=value". */
int field_environment(const cJSON *value, const char *name, size_t max_count, struct strv *out,
		      struct error *err);
/* A whole number that is not negative. 0 leaves `out` alone, as if it were absent. */
int field_count(const cJSON *value, const char *name, int64_t *out, struct error *err);
int field_flag(const cJSON *value, const char *name, bool *out, struct error *err);
/*
 * The index of a string among `choices`, which end with NULL, in any letter case. An absent or
 * empty one is the first.
 */
int field_choice(const cJSON *value, const char *name, const char *const choices[],
		 struct error *err);
/* A string, or {"base64": "..."}. */
int field_content(const cJSON *value, const char *name, struct buf *out, struct error *err);
/* Checks that the value is an array, or an object, of at most `max_count` items. */
int field_array(const cJSON *value, const char *name, size_t max_count, struct error *err);
int field_object(const cJSON *value, const char *name, size_t max_count, struct error *err);
