#include "package/yaml.h"

#include <string.h>
#include <yaml.h>

#include "base/utf8.h"

#define MAX_DEPTH 16

struct reader {
	yaml_parser_t parser;
	/* Copies of the values that have an anchor, by its name. */
	cJSON *anchors;
	size_t values;
	size_t bytes;
};

static void reader_free(struct reader *reader)
{
	yaml_parser_delete(&reader->parser);
	json_free(&reader->anchors);
}

static int next_event(struct reader *reader, yaml_event_t *event, struct error *err)
{
	yaml_event_delete(event);
	if (yaml_parser_parse(&reader->parser, event))
		return 0;
	const yaml_parser_t *parser = &reader->parser;
	/* libyaml's own words for a tab do not name it. */
	bool is_tab = parser->error == YAML_SCANNER_ERROR && parser->unread &&
		      *parser->buffer.pointer == '\t';
	const char *problem = parser->problem ? parser->problem : "it is not YAML";
	return error_set(err, EINVAL, "line %zu: %s", parser->problem_mark.line + 1,
			 is_tab ? "YAML is indented with spaces, not tabs" : problem);
}

/* Counts a value that is made or copied, so that aliases cannot multiply a small file. */
static int charge(struct reader *reader, const cJSON *value, int depth, struct error *err)
{
	reader->bytes += slice_of(value->string).len + slice_of(value->valuestring).len;
	if (depth > MAX_DEPTH)
		return error_set(err, E2BIG, "it nests deeper than %d levels", MAX_DEPTH);
	if (++reader->values > YAML_MAX_VALUES || reader->bytes > 4 * YAML_MAX_BYTES)
		return error_set(err, E2BIG,
				 "it has more than %d values or %zu KiB, with its aliases",
				 YAML_MAX_VALUES, 4 * YAML_MAX_BYTES / KIB);
	int rc = 0;
	for (const cJSON *child = value->child; rc == 0 && child; child = child->next)
		rc = charge(reader, child, depth + 1, err);
	return rc;
}

static void put(cJSON *map, const char *key, cJSON *value)
{
	cJSON_DeleteItemFromObjectCaseSensitive(map, key);
	cJSON_AddItemToObject(map, key, value);
}

/* The key "<<" brings in the keys of a map, or of a list of maps, that are not there yet. */
static void merge(cJSON *map, const cJSON *from)
{
	const cJSON *item;
	cJSON_ArrayForEach(item, from) {
		if (cJSON_IsArray(from))
			merge(map, item);
		else if (!cJSON_GetObjectItemCaseSensitive(map, item->string))
			put(map, item->string, cJSON_Duplicate(item, true));
	}
}

static cJSON *scalar_of(const yaml_event_t *event)
{
	struct slice text = { (const char *)event->data.scalar.value, event->data.scalar.length };
	bool is_null = text.len == 0 || slice_is(text, "~") || slice_is_nocase(text, "null");
	if (is_null && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
		return cJSON_CreateNull();
	auto_free char *copy = slice_dup(text);
	return cJSON_CreateString(copy);
}

static int read_value(struct reader *reader, const yaml_event_t *event, int depth, cJSON **out,
		      struct error *err);

static int read_members(struct reader *reader, cJSON *holder, int depth, struct error *err)
{
	CLEANUP(yaml_event_delete) yaml_event_t event = { 0 };
	auto_json cJSON *key = NULL;
	for (;;) {
		int rc = next_event(reader, &event, err);
		if (rc < 0 || event.type == YAML_SEQUENCE_END_EVENT ||
		    event.type == YAML_MAPPING_END_EVENT)
			return rc;
		auto_json cJSON *value = NULL;
		rc = read_value(reader, &event, depth + 1, &value, err);
		if (rc < 0)
			return rc;
		if (cJSON_IsArray(holder)) {
			cJSON_AddItemToArray(holder, TAKE_PTR(value));
		} else if (!key && !cJSON_IsString(value)) {
			return error_set(err, EINVAL, "line %zu: a key is not text",
					 event.start_mark.line + 1);
		} else if (!key) {
			key = TAKE_PTR(value);
		} else {
			if (strcmp(key->valuestring, "<<") == 0)
				merge(holder, value);
			else
				put(holder, key->valuestring, TAKE_PTR(value));
			cJSON_Delete(TAKE_PTR(key));
		}
	}
}

static int copy_value(struct reader *reader, const cJSON *value, int depth, cJSON **out,
		      struct error *err)
{
	int rc = charge(reader, value, depth, err);
	if (rc == 0)
		*out = cJSON_Duplicate(value, true);
	return rc;
}

/* The caller frees `*out` whatever the outcome. */
static int read_value(struct reader *reader, const yaml_event_t *event, int depth, cJSON **out,
		      struct error *err)
{
	const yaml_char_t *anchor;
	if (event->type == YAML_ALIAS_EVENT) {
		const char *name = (const char *)event->data.alias.anchor;
		const cJSON *value = cJSON_GetObjectItemCaseSensitive(reader->anchors, name);
		if (!value)
			return error_set(err, EINVAL, "line %zu: the alias *%s has no anchor",
					 event->start_mark.line + 1, name);
		return copy_value(reader, value, depth, out, err);
	}
	if (event->type == YAML_SCALAR_EVENT) {
		anchor = event->data.scalar.anchor;
		*out = scalar_of(event);
	} else if (event->type == YAML_SEQUENCE_START_EVENT) {
		anchor = event->data.sequence_start.anchor;
		*out = cJSON_CreateArray();
	} else {
		anchor = event->data.mapping_start.anchor;
		*out = cJSON_CreateObject();
	}
	int rc = charge(reader, *out, depth, err);
	if (rc == 0 && event->type != YAML_SCALAR_EVENT)
		rc = read_members(reader, *out, depth, err);
	cJSON *copy = NULL;
	if (rc == 0 && anchor)
		rc = copy_value(reader, *out, depth, &copy, err);
	if (copy)
		put(reader->anchors, (const char *)anchor, copy);
	return rc;
}

int yaml_read_map(struct slice text, cJSON **out, struct error *err)
{
	if (text.len > YAML_MAX_BYTES)
		return error_set(err, E2BIG, "it is larger than %zu KiB", YAML_MAX_BYTES / KIB);
	/* An author's name in Latin-1 should not cost the package. libyaml reads UTF-16 itself. */
	auto_buf struct buf input = { 0 };
	(utf8_is_wide(text) ? buf_add_slice : utf8_repair)(&input, text);
	CLEANUP(reader_free) struct reader reader = { .anchors = cJSON_CreateObject() };
	if (!yaml_parser_initialize(&reader.parser))
		return error_set(err, ENOMEM, "libyaml did not start");
	yaml_parser_set_input_string(&reader.parser, (const yaml_char_t *)buf_text(&input),
				     input.len);

	CLEANUP(yaml_event_delete) yaml_event_t event = { 0 };
	int rc;
	do
		rc = next_event(&reader, &event, err);
	while (rc == 0 &&
	       (event.type == YAML_STREAM_START_EVENT || event.type == YAML_DOCUMENT_START_EVENT));
	auto_json cJSON *value = NULL;
	if (rc == 0 && event.type != YAML_STREAM_END_EVENT)
		rc = read_value(&reader, &event, 0, &value, err);
	if (rc < 0)
		return rc;
	if (value && !cJSON_IsNull(value) && !cJSON_IsObject(value))
		return error_set(err, EINVAL, "it must hold lines of the form \"key: value\"");
	*out = cJSON_IsObject(value) ? TAKE_PTR(value) : cJSON_CreateObject();
	return 0;
}
