#include "api/cee/request/problem_blobs.h"

#include <string.h>

#include "api/cee/request/request_blobs.h"
#include "base/alloc.h"
#include "base/field.h"
#include "job/program/source.h"

/* Inline content of more than this moves into a blob, so that each job's spec stays small. */
#define PROBLEM_MAX_INLINE_BYTES 128

struct new_blob {
	struct digest_text digest;
	struct buf bytes;
};

struct mover {
	const struct request_rules *rules;
	const cJSON *checker;
	/* With room for one for each field. */
	struct new_blob *blobs;
	size_t count;
	size_t read_bytes;
	struct error *err;
};

static void mover_free(struct mover *mover)
{
	for (size_t i = 0; i < mover->count; i++)
		buf_free(&mover->blobs[i].bytes);
	free(mover->blobs);
}

static const struct language *find_language(const struct mover *mover, const char *name)
{
	return languages_find(mover->rules->languages, slice_trim(slice_of(name)));
}

/* Whether every job will take the field for a source file. For others, its language decides. */
static bool is_source(const struct mover *mover, const cJSON *body, struct content_field field)
{
	const char *name = field.value->string;
	bool is_code = field.parent == mover->checker && strcmp(name, "code") == 0;
	bool is_entry = is_code;
	const struct language *language = NULL;
	if (is_code || field.parent == json_get(mover->checker, "files")) {
		is_entry |= strcmp(name, json_get_text(mover->checker, "entry", "")) == 0;
		language = find_language(mover, json_get_text(mover->checker, "language", ""));
	} else if (field.parent->string &&
		   field.parent == json_get(json_get(body, "files"), field.parent->string)) {
		language = find_language(mover, field.parent->string);
	}
	if (language && language->exact_sources)
		return false;
	return is_entry || (language && source_is_text(language, name));
}

static cJSON *blob_json(const struct new_blob *blob, bool clean)
{
	cJSON *json = cJSON_CreateObject();
	json_add_text(json, "blob", blob->digest.text);
	json_add_int(json, "size", (int64_t)blob->bytes.len);
	if (clean)
		cJSON_AddTrueToObject(json, BLOB_CLEAN_MARK);
	return json;
}

static int move_field(struct mover *mover, struct content_field field, bool source)
{
	const char *name = field.value->string;
	bool is_blob = json_get(field.value, "blob");
	if (cJSON_IsNull(field.value) || (is_blob && !source))
		return 0;
	auto_buf struct buf bytes = { 0 };
	int r = request_content_bytes(field.value, name, mover->rules, &mover->read_bytes, &bytes,
				      mover->err);
	if (r == 0 && source)
		r = source_clean(&bytes, name, mover->err);
	if (r < 0 || (!is_blob && bytes.len <= PROBLEM_MAX_INLINE_BYTES))
		return r;
	struct new_blob *blob = &mover->blobs[mover->count++];
	*blob = (struct new_blob){ digest_hex(buf_slice(&bytes)), bytes };
	bytes = (struct buf){ 0 };
	cJSON_ReplaceItemInObjectCaseSensitive(field.parent, name, blob_json(blob, source));
	return 0;
}

/* Writes each that is not held already, and only once. */
static int write_blobs(struct mover *mover)
{
	const struct request_store *store = mover->rules->store;
	auto_strv struct strv digests = { 0 };
	for (size_t i = 0; i < mover->count; i++)
		strv_add(&digests, mover->blobs[i].digest.text);
	strv_sort_unique(&digests);
	auto_free int64_t *sizes = xcalloc(digests.count, sizeof(*sizes));
	int r = digests.count ? store->blob_sizes(store->context, &digests, sizes, mover->err) : 0;
	for (size_t i = 0; i < mover->count && r >= 0; i++) {
		const struct new_blob *blob = &mover->blobs[i];
		int64_t *size = &sizes[strv_find_sorted(&digests, blob->digest.text)];
		if (*size < 0)
			r = store->write_blob(store->context, blob->digest.text,
					      buf_slice(&blob->bytes), mover->err);
		*size = (int64_t)blob->bytes.len;
	}
	return r < 0 ? REQUEST_STORE_FAILED : 0;
}

static void list_blobs(cJSON *body, struct strv *out)
{
	auto_content_fields struct content_fields fields = { 0 };
	content_fields_of_problem(body, &fields);
	strv_free(out);
	for (size_t i = 0; i < fields.count; i++) {
		struct content blob;
		if (request_blob_of(fields.items[i].value, "", &blob, NULL) > 0)
			strv_add(out, blob.blob.text);
	}
	strv_sort_unique(out);
}

int problem_move_to_blobs(cJSON *body, const struct request_rules *rules, struct error *err)
{
	auto_content_fields struct content_fields fields = { 0 };
	content_fields_of_problem(body, &fields);
	CLEANUP(mover_free)
	struct mover mover = { .rules = rules,
			       .checker = json_get(body, "checker"),
			       .blobs = xcalloc(fields.count, sizeof(*mover.blobs)),
			       .err = err };
	int r = 0;
	for (size_t i = 0; i < fields.count && r == 0; i++)
		r = move_field(&mover, fields.items[i], is_source(&mover, body, fields.items[i]));
	if (r == 0)
		r = write_blobs(&mover);
	list_blobs(body, &rules->store->named);
	return r;
}
