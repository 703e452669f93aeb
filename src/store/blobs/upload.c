#include "store/blobs/upload.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "store/scripts.h"

/* Well within UPLOAD_LIFETIME in lua/lib/blobs.lua. */
#define RENEWAL_MS 30000

struct upload {
	struct blobs *blobs;
	char *tenant;
	struct digest_text digest;
	int64_t size;
	struct store_id store;
	struct object_name object;
	/* Whether the index may still count it as an upload. */
	bool is_reserved;
	/* NULL if the blob is held already. */
	struct object_writer *writer;
	struct digest_stream *hash;
	int64_t received;
	int64_t renewed_ms;
};

/* Sets room aside if the upload has an object's name. */
static int admit(struct upload *upload, struct storing_outcome *outcome, struct error *err)
{
	struct blobs *blobs = upload->blobs;
	const struct settings *settings = store_settings(blobs->store);
	if (upload->size > settings->max_blob_mb * (int64_t)MIB) {
		storing_refuse(outcome, STORING_TOO_LARGE,
			       "the blob is larger than %" PRId64 " MB (MAX_BLOB_MB)",
			       settings->max_blob_mb);
		return 0;
	}
	int r = objects_id(blobs->objects, &upload->store, err);
	if (r < 0)
		return r;
	auto_args struct store_args args =
		blob_script_args(blobs, &upload->store, upload->tenant, upload->digest.text);
	store_arg_int(&args, upload->size);
	store_arg(&args, upload->object.text);
	blobs_add_room_args(blobs, &args);
	auto_reply redisReply *reply = NULL;
	r = store_run(blobs->store, &script_upload_begin, &args, &reply, err);
	return r < 0 ? r : storing_outcome_read(reply, outcome, err);
}

static int upload_new(struct blobs *blobs, const char *tenant, const char *digest, int64_t size,
		      struct upload **out, struct error *err)
{
	struct digest_text parsed;
	if (size < 0 || !blob_digest_parse(slice_of(digest), &parsed))
		return error_set(err, EINVAL, "a blob needs a size, and a SHA-256 in hex");
	*out = xcalloc(1, sizeof(**out));
	**out = (struct upload){
		.blobs = blobs, .tenant = xstrdup(tenant), .digest = parsed, .size = size
	};
	return 0;
}

int upload_ask(struct blobs *blobs, const char *tenant, const char *digest, int64_t size,
	       struct storing_outcome *outcome, struct error *err)
{
	auto_upload struct upload *upload = NULL;
	int r = upload_new(blobs, tenant, digest, size, &upload, err);
	return r < 0 ? r : admit(upload, outcome, err);
}

int upload_begin(struct blobs *blobs, const char *tenant, const char *digest, int64_t size,
		 struct upload **out, struct storing_outcome *outcome, struct error *err)
{
	auto_upload struct upload *upload = NULL;
	int r = upload_new(blobs, tenant, digest, size, &upload, err);
	if (r < 0)
		return r;
	upload->object = object_name_new(&upload->digest);
	r = admit(upload, outcome, err);
	if (r < 0 || outcome->refused)
		return r;
	upload->is_reserved = outcome->kind == STORING_ADMITTED;
	upload->renewed_ms = clock_ms();
	upload->hash = digest_stream_new();
	if (upload->is_reserved)
		r = object_writer_open(blobs->objects, upload->object.text, size, &upload->digest,
				       &upload->writer, err);
	if (r == 0)
		*out = TAKE_PTR(upload);
	return r;
}

static int abandoned(struct error *err)
{
	return error_set(err, EHOSTDOWN, "the upload stalled for so long that it was given up");
}

static int renew_if_due(struct upload *upload, struct error *err)
{
	if (clock_ms() < upload->renewed_ms + RENEWAL_MS)
		return 0;
	upload->renewed_ms = clock_ms();
	auto_args struct store_args args = script_args(upload->blobs->store);
	store_arg(&args, upload->store.text);
	store_arg(&args, upload->object.text);
	auto_reply redisReply *reply = NULL;
	/* Redis may be back by the end of the upload, which is then checked in any case. */
	int r = store_run(upload->blobs->store, &script_upload_renew, &args, &reply, NULL);
	return r == 0 && reply_int(reply) == 0 ? abandoned(err) : 0;
}

static bool digest_matches(const struct upload *upload)
{
	return strcmp(digest_stream_hex(upload->hash).text, upload->digest.text) == 0;
}

int upload_write(struct upload *upload, struct slice bytes, struct error *err)
{
	upload->received += (int64_t)bytes.len;
	digest_stream_add(upload->hash, bytes);
	/* The store never gets the end of a wrong upload. upload_finish() gives the refusal. */
	if (!upload->writer || upload->received > upload->size ||
	    (upload->received == upload->size && !digest_matches(upload)))
		return 0;
	int r = renew_if_due(upload, err);
	return r < 0 ? r : object_write(upload->writer, bytes, err);
}

/* The object is removed only if the script says so: an earlier call may have indexed it. */
static int end(struct upload *upload, bool is_whole, struct storing_outcome *outcome,
	       struct error *err)
{
	object_writer_close(&upload->writer);
	auto_args struct store_args args = blob_script_args(upload->blobs, &upload->store,
							    upload->tenant, upload->digest.text);
	store_arg(&args, upload->object.text);
	store_arg_int(&args, is_whole);
	auto_reply redisReply *reply = NULL;
	int r = store_run(upload->blobs->store, &script_upload_end, &args, &reply, err);
	if (r < 0)
		return r;
	upload->is_reserved = false;
	bool stored = slice_is(reply_slice(reply), "stored");
	*outcome = (struct storing_outcome){ .kind = stored ? STORING_CREATED : STORING_EXISTED };
	if (slice_is(reply_slice(reply), "dropped"))
		r = abandoned(err);
	else
		storing_confirm_replicas(upload->blobs->store, outcome);
	if (!stored)
		blobs_remove_trashed(upload->blobs, &upload->store, upload->object.text);
	return r;
}

int upload_finish(struct upload *upload, struct storing_outcome *outcome, struct error *err)
{
	if (upload->received != upload->size) {
		storing_refuse(outcome, STORING_MISMATCH,
			       "%" PRId64 " bytes were announced, but %" PRId64 " came",
			       upload->size, upload->received);
		return 0;
	}
	if (!digest_matches(upload)) {
		storing_refuse(outcome, STORING_MISMATCH,
			       "the bytes do not hash to the blob's name: their SHA-256 is %s",
			       digest_stream_hex(upload->hash).text);
		return 0;
	}
	if (!upload->is_reserved) {
		*outcome = (struct storing_outcome){ .kind = STORING_EXISTED };
		return 0;
	}
	int r = object_writer_finish(upload->writer, err);
	return r < 0 ? r : end(upload, true, outcome, err);
}

void upload_close(struct upload **upload)
{
	if (!*upload)
		return;
	struct storing_outcome outcome;
	/* If Redis is away, the collector finds the upload abandoned. */
	if ((*upload)->is_reserved)
		(void)end(*upload, false, &outcome, NULL);
	digest_stream_free(&(*upload)->hash);
	free((*upload)->tenant);
	free(TAKE_PTR(*upload));
}

int upload_whole(struct blobs *blobs, const char *tenant, const char *digest, struct slice bytes,
		 struct storing_outcome *outcome, struct error *err)
{
	auto_upload struct upload *upload = NULL;
	int r = upload_begin(blobs, tenant, digest, (int64_t)bytes.len, &upload, outcome, err);
	if (r == 0 && upload)
		r = upload_write(upload, bytes, err);
	return r == 0 && upload ? upload_finish(upload, outcome, err) : r;
}
