#include "api/cee/request/batch_request.h"

#include <string.h>

#include "base/field.h"
#include "base/utf8.h"
#include "store/queue/accept.h"

#define KEY_FIELD "idempotency_key"

void batch_request_free(struct batch_request *request)
{
	json_free(&request->body);
}

static int check_members(const cJSON *body, struct error *err)
{
	if (!cJSON_IsObject(body))
		return field_wrong_type(body, "the request body", "an object with \"jobs\"", err);
	for (const cJSON *member = body->child; member; member = member->next)
		if (strcmp(member->string, "jobs") != 0 && strcmp(member->string, "defaults") != 0)
			return error_set(err, EINVAL,
					 "a batch has only \"jobs\" and \"defaults\", not \"%s\"",
					 utf8_excerpt(slice_of(member->string)).text);
	return 0;
}

int batch_request_parse(struct slice body, size_t max_bytes, struct batch_request *out,
			struct error *err)
{
	int r = json_parse_large(body, &out->body, err);
	if (r < 0)
		return error_wrap(err, r, "request body");
	out->jobs = json_get(out->body, "jobs");
	out->defaults = json_get(out->body, "defaults");
	r = check_members(out->body, err);
	if (r == 0)
		r = field_array(out->jobs, "jobs", BATCH_MAX_JOBS, err);
	if (r == 0)
		r = field_object(out->defaults, "defaults", SIZE_MAX, err);
	if (r < 0)
		return r;
	out->count = (size_t)cJSON_GetArraySize(out->jobs);
	if (!out->count)
		return error_set(err, EINVAL, "jobs must hold at least one request");
	if (json_get(out->defaults, KEY_FIELD))
		return error_set(err, EINVAL,
				 "defaults cannot hold " KEY_FIELD
				 "; the header Idempotency-Key covers a whole batch");

	auto_buf struct buf defaults = { 0 };
	if (out->defaults)
		json_print(&defaults, out->defaults);
	out->merged_bytes = body.len + (out->count - 1) * defaults.len;
	if (out->merged_bytes > max_bytes)
		return error_set(
			err, E2BIG,
			"with the defaults in each of its %zu jobs, the batch is larger than "
			"%zu bytes (MAX_REQUEST_BYTES); send fewer at once, or store what they "
			"share as a problem or as blobs",
			out->count, max_bytes);
	return 0;
}

/* An object that refers to the members of both. Either may have tens of thousands. */
static cJSON *overlay(const cJSON *defaults, const cJSON *own)
{
	auto_strv struct strv names = { 0 };
	for (const cJSON *member = own->child; member; member = member->next)
		strv_add(&names, member->string);
	strv_sort(&names);
	cJSON *merged = cJSON_CreateObject();
	for (cJSON *member = defaults ? defaults->child : NULL; member; member = member->next)
		if (!cJSON_IsNull(member) &&
		    strv_find_sorted(&names, member->string) == names.count)
			cJSON_AddItemReferenceToObject(merged, member->string, member);
	for (cJSON *member = own->child; member; member = member->next)
		if (!cJSON_IsNull(member))
			cJSON_AddItemReferenceToObject(merged, member->string, member);
	return merged;
}

int batch_request_merge(const struct batch_request *request, const cJSON *job, struct buf *out,
			struct buf *key, struct error *err)
{
	if (!cJSON_IsObject(job))
		return field_wrong_type(job, "each of jobs", "an object", err);
	const char *key_text = "";
	int r = field_text(json_get(job, KEY_FIELD), KEY_FIELD, &key_text, err);
	if (r < 0)
		return r;
	if (strlen(key_text) > MAX_IDEMPOTENCY_KEY_BYTES)
		return error_set(err, EINVAL, KEY_FIELD " is longer than %d bytes",
				 MAX_IDEMPOTENCY_KEY_BYTES);
	buf_add_text(key, key_text);

	auto_json cJSON *merged = overlay(request->defaults, job);
	cJSON_DeleteItemFromObjectCaseSensitive(merged, KEY_FIELD);
	static const char *const maps[] = { "files", "env" };
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++) {
		const cJSON *shared = json_get(request->defaults, maps[i]);
		const cJSON *own = json_get(job, maps[i]);
		if (cJSON_IsObject(shared) && cJSON_IsObject(own))
			cJSON_ReplaceItemInObjectCaseSensitive(merged, maps[i],
							       overlay(shared, own));
	}
	json_print(out, merged);
	return 0;
}
