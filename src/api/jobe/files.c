#include "api/jobe/files.h"

#include <string.h>

#include "api/blob_errors.h"
#include "api/jobe/answers.h"
#include "base/alloc.h"
#include "base/base64.h"
#include "store/blobs/names.h"
#include "store/blobs/upload.h"

/* Fills in `out` for each id. False if it has answered, or asked for a turn, instead. */
static bool find_contents(struct exchange *exchange, const struct strv *ids, struct content *out)
{
	if (!exchange_require_blob_store(exchange))
		return false;
	const char *tenant = exchange->caller.tenant;
	auto_strv struct strv digests = { 0 };
	auto_strv struct strv missing = { 0 };
	auto_free int64_t *sizes = xcalloc(ids->count, sizeof(*sizes));
	struct error err;
	int r = blob_names_find(exchange->api->store, tenant, ids, &digests, &err);
	if (r == 0)
		r = blobs_find_sizes(exchange->api->blobs, tenant, &digests, sizes, &missing, &err);
	if (r == -ENOENT || missing.count) {
		exchange_fail(exchange, API_MISSING_BLOBS, JOBE_FILES_MISSING);
		return false;
	}
	if (r < 0)
		fail_blobs_away(exchange, r, &err);
	for (size_t i = 0; i < ids->count && r == 0; i++) {
		out[i] = (struct content){ .len = (size_t)sizes[i] };
		if (sizes[i])
			content_parse_digest(slice_of(digests.items[i]), &out[i].blob);
	}
	return r == 0;
}

static bool has_file(const struct spec_files *files, const char *path)
{
	for (size_t i = 0; i < files->count; i++)
		if (strcmp(files->items[i].path, path) == 0)
			return true;
	return false;
}

bool jobe_add_files(struct exchange *exchange, const struct jobe_file_list *files,
		    struct job_spec *spec)
{
	if (!files->ids.count)
		return true;
	auto_free struct content *contents = xcalloc(files->ids.count, sizeof(*contents));
	if (!find_contents(exchange, &files->ids, contents))
		return false;
	/* Of two files with one name the later counts, and none takes the source's place. */
	for (size_t i = files->ids.count; i--;)
		if (!has_file(&spec->files, files->names.items[i]))
			spec_add_file(&spec->files, files->names.items[i], contents[i]);
	return true;
}

void jobe_handle_file_head(struct exchange *exchange)
{
	auto_strv struct strv ids = { 0 };
	strv_add_slice(&ids, exchange->path_value);
	struct content content;
	if (!jobe_is_file_id(exchange->path_value))
		exchange_fail(exchange, API_MISSING_BLOBS, JOBE_FILES_MISSING);
	else if (find_contents(exchange, &ids, &content))
		exchange_reply(exchange, 204, NULL);
}

static int read_put(const struct exchange *exchange, struct buf *bytes, struct error *err)
{
	if (!jobe_is_file_id(exchange->path_value))
		return error_set(err, EINVAL, "put: a file's id is up to %d letters and digits",
				 BLOB_NAME_MAX_BYTES);
	auto_json cJSON *body = NULL;
	json_parse(exchange->body, &body, err);
	const char *text = json_get_text(body, "file_contents", NULL);
	if (!text)
		return error_set(err, EINVAL, "put: missing file_contents parameter");
	/* Jobe refuses the alphabet for URLs, which base64_decode() takes. */
	if (strpbrk(text, "-_") || base64_decode(bytes, slice_of(text)) < 0)
		return error_set(err, EINVAL, "put: contents of file %.*s are not valid base-64",
				 SLICE_ARGS(exchange->path_value));
	return 0;
}

void jobe_handle_file_put(struct exchange *exchange)
{
	if (!exchange_require_blob_store(exchange))
		return;
	auto_buf struct buf bytes = { 0 };
	struct error err;
	int r = read_put(exchange, &bytes, &err);
	if (r < 0) {
		exchange_fail_input(exchange, r, &err);
		return;
	}
	const char *tenant = exchange->caller.tenant;
	auto_free char *id = slice_dup(exchange->path_value);
	struct digest_text digest = digest_hex(buf_slice(&bytes));
	struct storing_outcome outcome = { 0 };
	r = upload_whole(exchange->api->blobs, tenant, digest.text, buf_slice(&bytes), &outcome,
			 &err);
	if (r == 0 && !outcome.refused)
		r = blob_name_set(exchange->api->store, tenant, id, digest.text, &err);
	if (r < 0)
		fail_blobs_away(exchange, r, &err);
	else if (outcome.refused)
		fail_storing(exchange, &outcome, NULL);
	else
		exchange_reply(exchange, 204, NULL);
}
