#include "api/judge0/body.h"

#include <string.h>

#include "api/judge0/fields.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "http/query.h"

/* Of two with one name, the later wins. */
static void set_field(cJSON *object, struct slice name, struct slice value)
{
	enum judge0_field field = judge0_field_named(name);
	if (field == JUDGE0_FIELD_COUNT)
		return;
	cJSON_DeleteItemFromObjectCaseSensitive(object, judge0_fields[field].name);
	json_add_slice(object, judge0_fields[field].name, value);
}

static void read_encoded_form(struct slice body, cJSON *object)
{
	auto_buf struct buf name = { 0 };
	auto_buf struct buf value = { 0 };
	struct slice pair;
	struct slice key;
	while (slice_split(&body, '&', &pair)) {
		if (!slice_split(&pair, '=', &key))
			continue;
		query_decode(&name, key);
		query_decode(&value, pair);
		set_field(object, buf_slice(&name), buf_slice(&value));
	}
}

/* As slice_split(), for a mark of several bytes, but false if the mark is not there. */
static bool split_at(struct slice *rest, const char *mark, struct slice *piece)
{
	const char *found = rest->len ? memmem(rest->data, rest->len, mark, strlen(mark)) : NULL;
	if (!found)
		return false;
	*piece = slice_at(*rest, 0, (size_t)(found - rest->data));
	slice_skip(rest, piece->len + strlen(mark));
	return true;
}

/* The value of "; NAME=VALUE" among some headers, without its quotes. */
static struct slice parameter_of(struct slice headers, const char *name)
{
	struct slice line;
	struct slice parameter;
	struct slice key;
	while (slice_split(&headers, '\n', &line)) {
		while (slice_split(&line, ';', &parameter)) {
			if (!slice_split(&parameter, '=', &key) ||
			    !slice_is_nocase(slice_trim(key), name))
				continue;
			struct slice value = slice_trim(parameter);
			if (slice_consume(&value, "\"") && slice_ends_with(value, "\""))
				value.len--;
			return value;
		}
	}
	return SLICE("");
}

static int read_multipart_form(struct slice content_type, struct slice body, cJSON *object,
			       struct error *err)
{
	struct slice boundary = parameter_of(content_type, "boundary");
	auto_free char *mark = xasprintf("\r\n--%.*s", SLICE_ARGS(boundary));
	struct slice part;
	struct slice headers;
	bool is_whole = boundary.len && split_at(&body, mark + strlen("\r\n"), &part);
	while (is_whole && !slice_starts_with(body, "--")) {
		is_whole = split_at(&body, mark, &part) && split_at(&part, "\r\n\r\n", &headers);
		if (is_whole)
			set_field(object, parameter_of(headers, "name"), part);
	}
	return is_whole ? 0 : error_set(err, EINVAL, "the form is cut short, or has no boundary");
}

int judge0_parse_body(struct slice content_type, struct slice body, cJSON **out, struct error *err)
{
	struct slice rest = content_type;
	struct slice type = { 0 };
	slice_split(&rest, ';', &type);
	type = slice_trim(type);
	struct slice text = body;
	slice_consume(&text, UTF8_BOM);
	text = slice_trim(text);
	/* `curl -d` calls any body a form. */
	bool is_encoded_form = slice_is_nocase(type, "application/x-www-form-urlencoded") &&
			       !slice_starts_with(text, "{");
	bool is_multipart_form = slice_is_nocase(type, "multipart/form-data");

	auto_json cJSON *json = NULL;
	int r = 0;
	if (is_encoded_form || !text.len)
		read_encoded_form(body, json = cJSON_CreateObject());
	else if (is_multipart_form)
		r = read_multipart_form(content_type, body, json = cJSON_CreateObject(), err);
	else
		r = json_parse(body, &json, err);
	if (r == 0 && !cJSON_IsObject(json))
		return error_set(err, EINVAL, "the body must be an object");
	if (r == 0)
		*out = TAKE_PTR(json);
	return r;
}
