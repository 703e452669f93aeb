#include "base/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/base64.h"
#include "base/utf8.h"

#define MAX_EXACT_INTEGER 9007199254740992.0

static void *allocate(size_t size)
{
	return xreallocarray(NULL, size, 1);
}

void json_init(void)
{
	cJSON_InitHooks(&(cJSON_Hooks){ allocate, free });
}

void json_free(cJSON **json)
{
	cJSON_Delete(*json);
	*json = NULL;
}

/* Adds `text` with each `from` replaced. memmem() would be quadratic under AddressSanitizer. */
static void add_replacing(struct buf *out, struct slice text, struct slice from, struct slice to)
{
	const char *found;
	while (text.len && (found = memchr(text.data, from.data[0], text.len))) {
		size_t len = (size_t)(found - text.data);
		bool whole = slice_equal(slice_at(text, len, from.len), from);
		buf_add(out, text.data, len);
		buf_add_slice(out, whole ? to : slice_at(from, 0, 1));
		slice_skip(&text, len + (whole ? from.len : 1));
	}
	buf_add_slice(out, text);
}

void json_unpack_text(struct buf *out, const char *packed)
{
	add_replacing(out, slice_of(packed), SLICE(JSON_PACKED_NUL), SLICE("\0"));
}

static const char *repeated_key(const cJSON *object)
{
	size_t count = 0;
	auto_free const char **keys = xcalloc((size_t)cJSON_GetArraySize(object), sizeof(*keys));
	for (const cJSON *member = object->child; member; member = member->next)
		keys[count++] = member->string;
	qsort(keys, count, sizeof(*keys), compare_strings);
	for (size_t i = 1; i < count; i++)
		if (strcmp(keys[i - 1], keys[i]) == 0)
			return keys[i];
	return NULL;
}

/* The recursion is bounded, because json_scan() has refused JSON that is nested too deeply. */
static int refuse_repeated_keys(const cJSON *value, struct error *err)
{
	const char *key = cJSON_IsObject(value) ? repeated_key(value) : NULL;
	if (key)
		return error_set(err, EINVAL, "the key \"%s\" is repeated in one object",
				 utf8_excerpt(slice_of(key)).text);
	for (const cJSON *child = value->child; child; child = child->next)
		if (refuse_repeated_keys(child, err) < 0)
			return -EINVAL;
	return 0;
}

static int report_grammar_error(struct slice text, const struct buf *packed, const char *where,
				struct error *err)
{
	auto_buf struct buf before = { 0 };
	add_replacing(&before, slice_at(buf_slice(packed), 0, (size_t)(where - packed->data)),
		      SLICE(JSON_PACKED_NUL), SLICE("\\u0000"));
	bool at_end = !slice_trim(slice_at(text, before.len, SIZE_MAX)).len;
	return json_scan_fault(text, before.len,
			       at_end ? "the text ends too early"
				      : "a missing or misplaced comma, colon, name or bracket",
			       err);
}

static int parse(struct slice text, long max_values, cJSON **out, struct error *err)
{
	if (utf8_is_wide(text))
		return error_set(err, EINVAL, "the JSON is UTF-16 or UTF-32: save it as UTF-8");
	slice_consume(&text, UTF8_BOM);
	if (!slice_trim(text).len)
		return error_set(err, EINVAL, "there is no JSON: the text is empty");

	auto_buf struct buf packed = { 0 };
	int r = json_scan(text, max_values, &packed, err);
	if (r < 0)
		return r;
	const char *end = packed.data;
	auto_json cJSON *json = cJSON_ParseWithLengthOpts(packed.data, packed.len + 1, &end, true);
	if (!json)
		return report_grammar_error(text, &packed, end, err);
	r = refuse_repeated_keys(json, err);
	if (r < 0)
		return r;
	*out = TAKE_PTR(json);
	return 0;
}

int json_parse(struct slice text, cJSON **out, struct error *err)
{
	return parse(text, JSON_MAX_VALUES, out, err);
}

int json_parse_large(struct slice text, cJSON **out, struct error *err)
{
	return parse(text, JSON_MAX_LARGE_VALUES, out, err);
}

void json_print(struct buf *out, const cJSON *json)
{
	auto_free char *text = cJSON_PrintUnformatted(json);
	add_replacing(out, slice_of(text ? text : "null"), SLICE(JSON_PACKED_NUL),
		      SLICE("\\u0000"));
}

cJSON *json_get(const cJSON *object, const char *name)
{
	cJSON *value =
		cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
	return cJSON_IsNull(value) ? NULL : value;
}

const char *json_get_text(const cJSON *object, const char *name, const char *fallback)
{
	const char *text = cJSON_GetStringValue(json_get(object, name));
	return text ? text : fallback;
}

int64_t json_get_int(const cJSON *object, const char *name, int64_t fallback)
{
	int64_t value = fallback;
	json_to_int(json_get(object, name), &value);
	return value;
}

bool json_get_bool(const cJSON *object, const char *name)
{
	return cJSON_IsTrue(json_get(object, name));
}

int json_to_number(const cJSON *value, double *out)
{
	if (cJSON_IsNumber(value)) {
		*out = value->valuedouble;
		return 0;
	}
	if (!cJSON_IsString(value) && !cJSON_IsRaw(value))
		return -EINVAL;
	auto_json cJSON *inner = NULL;
	if (json_parse(slice_of(value->valuestring), &inner, NULL) < 0 || !cJSON_IsNumber(inner))
		return -EINVAL;
	*out = cJSON_GetNumberValue(inner);
	return 0;
}

int json_to_int(const cJSON *value, int64_t *out)
{
	double number = 0;
	if (json_to_number(value, &number) < 0 || number != floor(number))
		return -EINVAL;
	*out = (int64_t)fmax(-MAX_EXACT_INTEGER, fmin(number, MAX_EXACT_INTEGER));
	return 0;
}

const char *json_type_name(const cJSON *value)
{
	if (cJSON_IsString(value))
		return "a string";
	if (cJSON_IsNumber(value))
		return "a number";
	if (cJSON_IsBool(value))
		return "a boolean";
	if (cJSON_IsArray(value))
		return "an array";
	return cJSON_IsObject(value) ? "an object" : "null";
}

cJSON *json_text(struct slice bytes)
{
	auto_buf struct buf repaired = { 0 };
	if (!utf8_valid(bytes)) {
		utf8_repair(&repaired, bytes);
		bytes = buf_slice(&repaired);
	}
	auto_buf struct buf packed = { 0 };
	add_replacing(&packed, bytes, SLICE("\0"), SLICE(JSON_PACKED_NUL));
	return cJSON_CreateString(buf_text(&packed));
}

void json_add_slice(cJSON *object, const char *name, struct slice bytes)
{
	cJSON_AddItemToObject(object, name, json_text(bytes));
}

void json_add_text(cJSON *object, const char *name, const char *text)
{
	json_add_slice(object, name, slice_of(text));
}

cJSON *json_text_array(const struct strv *list)
{
	cJSON *array = cJSON_CreateArray();
	for (size_t i = 0; i < list->count; i++)
		cJSON_AddItemToArray(array, json_text(slice_of(list->items[i])));
	return array;
}

cJSON *json_int(int64_t value)
{
	char digits[24];
	snprintf(digits, sizeof(digits), "%" PRId64, value);
	return cJSON_CreateRaw(digits);
}

void json_add_int(cJSON *object, const char *name, int64_t value)
{
	cJSON_AddItemToObject(object, name, json_int(value));
}

void json_add_base64(cJSON *object, const char *name, struct slice bytes)
{
	auto_buf struct buf text = { 0 };
	base64_encode(&text, bytes);
	cJSON_AddStringToObject(object, name, buf_text(&text));
}

void json_add_strings(cJSON *object, const char *name, const struct strv *list)
{
	cJSON_AddItemToObject(object, name, json_text_array(list));
}

cJSON *json_append_object(cJSON *array)
{
	cJSON *object = cJSON_CreateObject();
	cJSON_AddItemToArray(array, object);
	return object;
}

void json_add_bytes(cJSON *object, const char *name, const char *base64_name, struct slice bytes)
{
	json_add_slice(object, name, bytes);
	if (!utf8_valid(bytes))
		json_add_base64(object, base64_name, bytes);
}

void json_get_bytes(struct buf *out, const cJSON *object, const char *name, const char *base64_name)
{
	const char *encoded = json_get_text(object, base64_name, NULL);
	if (!encoded || base64_decode(out, slice_of(encoded)) < 0)
		json_unpack_text(out, json_get_text(object, name, ""));
}
