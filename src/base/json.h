/*
 * cJSON made safe for any bytes. Parse and print only through these functions: cJSON would end a
 * string at a NUL, so inside a parsed tree a NUL is "packed" as the bytes C0 80, which never occur
 * in valid UTF-8.
 */
#pragma once

#include <cjson/cJSON.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/json_scan.h"
#include "base/strv.h"

void json_free(cJSON **json);
#define auto_json CLEANUP(json_free)

/* Makes cJSON allocate as base/alloc.h does, so that none of its functions fails for memory. */
void json_init(void);

/*
 * Parses one strict JSON value, after a byte-order mark if there is one. -E2BIG past the limits
 * of json_scan.h; -EINVAL for bad syntax or encoding (with line and column) and for a repeated key.
 */
int json_parse(struct slice text, cJSON **out, struct error *err);
/* The same with room for more values, for what cee itself wrote: a spec, a result, a problem. */
int json_parse_large(struct slice text, cJSON **out, struct error *err);

/* Adds the value, on one line. */
void json_print(struct buf *out, const cJSON *json);

/* A member by its exact name. NULL if it is absent or null, or `object` is NULL or no object. */
cJSON *json_get(const cJSON *object, const char *name);
const char *json_get_text(const cJSON *object, const char *name, const char *fallback);
int64_t json_get_int(const cJSON *object, const char *name, int64_t fallback);
bool json_get_bool(const cJSON *object, const char *name);

/* A number, or a string that holds one. -EINVAL for all else. */
int json_to_number(const cJSON *value, double *out);
/* Reads 2000, 2000.0 or "2000" alike. -EINVAL for all else; saturates at +-2^53. */
int json_to_int(const cJSON *value, int64_t *out);
/* Adds a string or key of a parsed tree to `out`, with its packed NULs as real ones. */
void json_unpack_text(struct buf *out, const char *packed);
/* "a string", "an array" and so on, for messages. */
const char *json_type_name(const cJSON *value);

/* A string of any bytes; invalid ones become U+FFFD. */
cJSON *json_text(struct slice bytes);
void json_add_slice(cJSON *object, const char *name, struct slice bytes);
void json_add_text(cJSON *object, const char *name, const char *text);
cJSON *json_text_array(const struct strv *list);
/* These two print with all their digits, even where a double would round them. */
cJSON *json_int(int64_t value);
void json_add_int(cJSON *object, const char *name, int64_t value);
void json_add_base64(cJSON *object, const char *name, struct slice bytes);
void json_add_strings(cJSON *object, const char *name, const struct strv *list);
/* Adds an empty object to the array, and returns it. */
cJSON *json_append_object(cJSON *array);

/*
 * Writes and reads any bytes as the text field `name`. Where they are not UTF-8 that loses some,
 * so a second field, `base64_name`, then holds them exactly.
 */
void json_add_bytes(cJSON *object, const char *name, const char *base64_name, struct slice bytes);
void json_get_bytes(struct buf *out, const cJSON *object, const char *name,
		    const char *base64_name);
