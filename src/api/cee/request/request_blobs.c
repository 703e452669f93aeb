#include "api/cee/request/request_blobs.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/field.h"

void content_fields_free(struct content_fields *fields)
{
	free(fields->items);
	*fields = (struct content_fields){ 0 };
}

static void add_field(struct content_fields *fields, cJSON *parent, cJSON *value)
{
	if (!value)
		return;
	/* The array doubles, since a problem has thousands. */
	if (!(fields->count & (fields->count - 1)))
		fields->items = xreallocarray(fields->items, fields->count ? 2 * fields->count : 1,
					      sizeof(*fields->items));
	fields->items[fields->count++] = (struct content_field){ parent, value };
}

static void add_file_map(struct content_fields *fields, cJSON *map)
{
	for (cJSON *file = cJSON_IsObject(map) ? map->child : NULL; file; file = file->next)
		add_field(fields, map, file);
}

static void add_program(struct content_fields *fields, cJSON *object)
{
	add_field(fields, object, json_get(object, "code"));
	add_field(fields, object, json_get(object, "archive"));
	add_file_map(fields, json_get(object, "files"));
}

static void add_streams(struct content_fields *fields, cJSON *object)
{
	add_field(fields, object, json_get(object, "stdin"));
	add_field(fields, object, json_get(object, "expected_stdout"));
	add_field(fields, object, json_get(object, "expected_output"));
}

static void add_judging(struct content_fields *fields, cJSON *body)
{
	add_program(fields, json_get(body, "checker"));
	cJSON *tests = json_get(body, "tests");
	for (cJSON *test = tests ? tests->child : NULL; test; test = test->next) {
		add_streams(fields, test);
		add_file_map(fields, json_get(test, "files"));
	}
}

void content_fields_of_request(cJSON *body, struct content_fields *out)
{
	add_program(out, body);
	add_streams(out, body);
	add_judging(out, body);
}

void content_fields_of_problem(cJSON *body, struct content_fields *out)
{
	cJSON *by_language = json_get(body, "files");
	for (cJSON *map = by_language ? by_language->child : NULL; map; map = map->next)
		add_file_map(out, map);
	add_judging(out, body);
}

static bool digest_in(const cJSON *value, struct digest_text *out)
{
	return content_parse_digest(slice_of(json_get_text(value, "blob", "")), out) == 0;
}

static int missing_blobs(const struct strv *missing, struct error *err)
{
	if (missing->count == 1)
		return error_set(err, REQUEST_MISSING_BLOBS,
				 "the blob %s is not held; upload it first", missing->items[0]);
	return error_set(err, REQUEST_MISSING_BLOBS, "%zu blobs are not held; upload them first",
			 missing->count);
}

static void set_sizes(const struct content_fields *fields, const struct strv *digests,
		      const int64_t *sizes)
{
	for (size_t i = 0; i < fields->count; i++) {
		cJSON *value = fields->items[i].value;
		struct digest_text digest;
		if (!digest_in(value, &digest))
			continue;
		/* The sender's word on these is not taken. */
		cJSON_DeleteItemFromObjectCaseSensitive(value, "size");
		cJSON_DeleteItemFromObjectCaseSensitive(value, BLOB_CLEAN_MARK);
		json_add_int(value, "size", sizes[strv_find_sorted(digests, digest.text)]);
	}
}

int request_size_blobs(const struct content_fields *fields, const struct request_rules *rules,
		       struct error *err)
{
	auto_strv struct strv digests = { 0 };
	for (size_t i = 0; i < fields->count; i++) {
		struct digest_text digest;
		if (digest_in(fields->items[i].value, &digest))
			strv_add(&digests, digest.text);
	}
	if (!digests.count)
		return 0;
	struct request_store *store = rules->store;
	if (!store)
		return error_set(err, EINVAL, "content cannot be a blob here");
	strv_sort_unique(&digests);
	auto_free int64_t *sizes = xcalloc(digests.count, sizeof(*sizes));
	if (store->blob_sizes(store->context, &digests, sizes, err) < 0)
		return REQUEST_STORE_FAILED;
	strv_add_all(&store->named, &digests);
	for (size_t i = 0; i < digests.count; i++)
		if (sizes[i] < 0)
			strv_add(&store->missing, digests.items[i]);
	if (store->missing.count)
		return missing_blobs(&store->missing, err);
	set_sizes(fields, &digests, sizes);
	return 0;
}

int request_blob_of(const cJSON *value, const char *name, struct content *out, struct error *err)
{
	if (!json_get(value, "blob"))
		return 0;
	struct content blob = { 0 };
	if (!digest_in(value, &blob.blob))
		return error_set(err, EINVAL, "%s.blob must be a SHA-256: 64 hex digits", name);
	int64_t size = json_get_int(value, "size", -1);
	if (size < 0 || cJSON_GetArraySize(value) != 2 + json_get_bool(value, BLOB_CLEAN_MARK))
		return error_set(err, EINVAL, "%s is a blob, so it must hold just \"blob\"", name);
	blob.len = (size_t)size;
	*out = blob;
	return 1;
}

int request_content_bytes(const cJSON *value, const char *name, const struct request_rules *rules,
			  size_t *read_bytes, struct buf *out, struct error *err)
{
	struct content blob = { 0 };
	int r = request_blob_of(value, name, &blob, err);
	if (r <= 0)
		return r < 0 ? r : field_content(value, name, out, err);
	int64_t max_bytes = rules->settings->max_request_bytes;
	*read_bytes += blob.len;
	if (*read_bytes > (size_t)max_bytes)
		return error_set(err, E2BIG,
				 "%s: the blobs that are source files or archives may have %" PRId64
				 " bytes in all (MAX_REQUEST_BYTES)",
				 name, max_bytes);
	struct request_store *store = rules->store;
	r = blob.len ? store->read_blob(store->context, blob.blob.text, out, err) : 0;
	if (r != -ENOENT)
		return r < 0 ? REQUEST_STORE_FAILED : 0;
	strv_add(&store->missing, blob.blob.text);
	return missing_blobs(&store->missing, err);
}
