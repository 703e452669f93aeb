#include "client/batch/line.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/field.h"

void batch_line_free(struct batch_line **line)
{
	buf_free(&(*line)->text);
	free((*line)->label);
	free(TAKE_PTR(*line));
}

/* Passes the punctuation that starts `rest`, and the value after it, whose text goes to `text`. */
static cJSON *next_value(struct slice *rest, struct slice *text)
{
	slice_skip(rest, 1);
	*text = *rest = slice_trim(*rest);
	const char *end = NULL;
	cJSON *value = cJSON_ParseWithLengthOpts(rest->data, rest->len, &end, false);
	text->len = value ? (size_t)(end - rest->data) : rest->len;
	slice_skip(rest, text->len);
	*rest = slice_trim(*rest);
	return value;
}

/* `object` is valid JSON. */
static char *label_as_written(struct slice object)
{
	while (object.len && *object.data != '{')
		slice_skip(&object, 1);
	while (object.len) {
		struct slice text;
		auto_json cJSON *name = next_value(&object, &text);
		cJSON_Delete(next_value(&object, &text));
		if (slice_is(slice_of(cJSON_GetStringValue(name)), "label"))
			return slice_dup(text);
	}
	return NULL;
}

/* A line is parsed by itself, so the parser takes each for the first. */
static void fail_to_parse(struct batch_line *line, int code, const struct error *err)
{
	struct slice message = slice_of(err->message);
	auto_free char *placed = slice_consume(&message, "invalid JSON at line 1")
					 ? xasprintf("invalid JSON at line %" PRId64 "%s",
						     line->number, message.data)
					 : NULL;
	batch_line_fail(line, code == -E2BIG ? "too_large" : "bad_request",
			placed ? placed : err->message);
}

void batch_line_parse(struct batch_line *line, struct slice text, const char *run_id)
{
	line->state = text.len ? LINE_UNSENT : LINE_READY;
	if (!text.len)
		return;
	auto_json cJSON *request = NULL;
	struct error err;
	int r = json_parse(text, &request, &err);
	if (r == 0 && !cJSON_IsObject(request))
		r = field_wrong_type(request, "each line", "a JSON object", &err);
	if (r < 0) {
		fail_to_parse(line, r, &err);
		return;
	}
	auto_json cJSON *label = cJSON_DetachItemFromObjectCaseSensitive(request, "label");
	if (label)
		line->label = label_as_written(text);
	auto_free char *key = xasprintf("cee batch %s line %" PRId64, run_id, line->number);
	cJSON_DeleteItemFromObjectCaseSensitive(request, "idempotency_key");
	json_add_text(request, "idempotency_key", key);
	json_print(&line->text, request);
}

void batch_line_finish(struct batch_line *line, const cJSON *outcome)
{
	auto_json cJSON *json = cJSON_CreateObject();
	if (line->label)
		cJSON_AddRawToObject(json, "label", line->label);
	for (cJSON *member = outcome->child; member; member = member->next)
		cJSON_AddItemReferenceToObject(json, member->string, member);
	buf_free(&line->text);
	json_print(&line->text, json);
	line->state = LINE_READY;
}

void batch_line_fail(struct batch_line *line, const char *code, const char *message)
{
	auto_json cJSON *error = cJSON_CreateObject();
	json_add_text(error, "error", message);
	json_add_text(error, "code", code);
	batch_line_finish(line, error);
}
