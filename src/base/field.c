#include "base/field.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/base64.h"
#include "base/utf8.h"

struct field_name field_name(const char *format, ...)
{
	struct field_name name;
	va_list args;
	va_start(args, format);
	vsnprintf(name.text, sizeof(name.text), format, args);
	va_end(args);
	return name;
}

int field_wrong_type(const cJSON *value, const char *name, const char *wanted, struct error *err)
{
	return error_set(err, EINVAL, "%s must be %s, not %s", name, wanted, json_type_name(value));
}

int field_text(const cJSON *value, const char *name, const char **out, struct error *err)
{
	if (!value)
		return 0;
	if (!cJSON_IsString(value))
		return field_wrong_type(value, name, "a string", err);
	/* A parsed string is invalid UTF-8 only where it holds a NUL, as JSON_PACKED_NUL. */
	if (!utf8_valid(slice_of(value->valuestring)))
		return error_set(err, EINVAL, "%s must not hold a NUL character", name);
	*out = value->valuestring;
	return 0;
}

static int check_count(const cJSON *value, const char *name, size_t max_count, struct error *err)
{
	size_t count = (size_t)cJSON_GetArraySize(value);
	if (count > max_count)
		return error_set(err, E2BIG, "%s has %zu entries; the limit is %zu", name, count,
				 max_count);
	return 0;
}

int field_array(const cJSON *value, const char *name, size_t max_count, struct error *err)
{
	if (value && !cJSON_IsArray(value))
		return field_wrong_type(value, name, "an array", err);
	return check_count(value, name, max_count, err);
}

int field_object(const cJSON *value, const char *name, size_t max_count, struct error *err)
{
	if (value && !cJSON_IsObject(value))
		return field_wrong_type(value, name, "an object", err);
	return check_count(value, name, max_count, err);
}

int field_list(const cJSON *value, const char *name, size_t max_count, struct strv *out,
	       struct error *err)
{
	int r = field_array(value, name, max_count, err);
	size_t index = 0;
	for (const cJSON *item = value ? value->child : NULL; item && r == 0; item = item->next) {
		const char *text = "";
		r = field_text(item, field_name("%s[%zu]", name, index++).text, &text, err);
		if (r == 0)
			strv_add(out, text);
	}
	return r;
}

int field_sized_list(const cJSON *value, const char *name, size_t max_count, size_t max_bytes,
		     struct strv *out, struct error *err)
{
	int r = field_list(value, name, max_count, out, err);
	size_t bytes = 0;
	for (size_t i = 0; i < out->count; i++)
		bytes += strlen(out->items[i]);
	if (r == 0 && bytes > max_bytes)
		return error_set(err, E2BIG, "%s has %zu bytes in all; the limit is %zu", name,
				 bytes, max_bytes);
	return r;
}

int field_environment(const cJSON *value, const char *name, size_t max_count, struct strv *out,
		      struct error *err)
{
	static const char letters[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
	int r = field_object(value, name, max_count, err);
	for (const cJSON *item = value ? value->child : NULL; item && r == 0; item = item->next) {
		struct field_name member =
			field_name("%s.%s", name, utf8_excerpt(slice_of(item->string)).text);
		if (!*item->string || item->string[strspn(item->string, letters)])
			return error_set(err, EINVAL, "%s is not a variable's name", member.text);
		const char *text = "";
		r = field_text(item, member.text, &text, err);
		strv_push(out, xasprintf("%s=%s", item->string, text));
	}
	return r;
}

int field_count(const cJSON *value, const char *name, int64_t *out, struct error *err)
{
	if (!value)
		return 0;
	int64_t count = 0;
	if (!cJSON_IsNumber(value) && !cJSON_IsString(value))
		return field_wrong_type(value, name, "a whole number", err);
	if (json_to_int(value, &count) < 0 || count < 0) {
		auto_buf struct buf given = { 0 };
		json_print(&given, value);
		return error_set(err, EINVAL,
				 "%s must be a whole number that is not negative, not %s", name,
				 utf8_excerpt(buf_slice(&given)).text);
	}
	if (count)
		*out = count;
	return 0;
}

int field_flag(const cJSON *value, const char *name, bool *out, struct error *err)
{
	if (!value)
		return 0;
	struct slice word = slice_of(cJSON_GetStringValue(value));
	if (!cJSON_IsBool(value) && !slice_is_nocase(word, "true") &&
	    !slice_is_nocase(word, "false"))
		return field_wrong_type(value, name, "true or false", err);
	*out = cJSON_IsTrue(value) || slice_is_nocase(word, "true");
	return 0;
}

int field_choice(const cJSON *value, const char *name, const char *const choices[],
		 struct error *err)
{
	const char *text = "";
	int r = field_text(value, name, &text, err);
	if (r < 0 || !*text)
		return r;
	auto_buf struct buf known = { 0 };
	for (int i = 0; choices[i]; i++) {
		if (slice_is_nocase(slice_of(text), choices[i]))
			return i;
		if (i > 0)
			buf_add_text(&known, choices[i + 1] ? ", " : " or ");
		buf_add_text(&known, choices[i]);
	}
	return error_set(err, EINVAL, "%s \"%s\" is unknown; use %s", name,
			 utf8_excerpt(slice_of(text)).text, buf_text(&known));
}

int field_content(const cJSON *value, const char *name, struct buf *out, struct error *err)
{
	if (!value)
		return 0;
	if (cJSON_IsString(value)) {
		json_unpack_text(out, value->valuestring);
		return 0;
	}
	const char *encoded = json_get_text(value, "base64", NULL);
	if (!encoded && !cJSON_IsObject(value))
		return field_wrong_type(value, name, "a string or {\"base64\": \"...\"}", err);
	if (!encoded || cJSON_GetArraySize(value) != 1)
		return error_set(err, EINVAL,
				 "%s is an object, so it must hold just a \"base64\" string", name);
	if (base64_decode(out, slice_of(encoded)) < 0)
		return error_set(err, EINVAL, "%s is not valid base64", name);
	return 0;
}
