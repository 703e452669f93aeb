/*
 * PUT /blobs/{sha256}, in a blob process. The store must know a blob's size before its first byte,
 * so a body without a length goes to a nameless file first, and from there to the store.
 */
#include "api/cee/blob_upload.h"

#include <fcntl.h>
#include <string.h>

#include "api/blob_errors.h"
#include "api/cee/handlers.h"
#include "base/alloc.h"
#include "base/io.h"
#include "config/disk.h"
#include "http/transfer/streamed_connection.h"
#include "store/blobs/upload.h"

/* A body without a length is held against the limits each time that it has grown by this much. */
#define SPOOL_CHECK_BYTES ((int64_t)MIB)
#define SPOOL_READ_BYTES (256 * KIB)

struct receiver {
	struct exchange *exchange;
	struct digest_text digest;
	int64_t size;
	/* The file that has the body, or -1 if that is still to come from the client. */
	int spool;
	struct buf piece;
	struct storing_outcome outcome;
	struct error err;
};

static void receiver_close(struct receiver *receiver)
{
	close_fd(&receiver->spool);
	buf_free(&receiver->piece);
}

char *blob_spool_folder(const struct settings *settings)
{
	return *settings->blob_dir ? xstrdup(settings->blob_dir)
				   : xasprintf("%s/blobs", settings->cee_state_dir);
}

static int spool_failure(struct receiver *receiver, int code)
{
	return error_set(&receiver->err, EHOSTDOWN, "cannot keep an upload without a length: %s",
			 strerror(abs(code)));
}

static int open_spool(struct receiver *receiver, const char *folder)
{
	auto_free char *path = xasprintf("%s/upload.XXXXXX", folder);
	receiver->spool = mkostemp(path, O_CLOEXEC);
	if (receiver->spool < 0 || unlink(path) < 0)
		return error_wrap(&receiver->err, spool_failure(receiver, errno), "%s", folder);
	return 0;
}

/* Leaves the reserve free twice over, so that uploads never make Redis refuse jobs. */
static int check_room(struct receiver *receiver, const char *folder)
{
	struct api *api = receiver->exchange->api;
	int r = upload_ask(api->blobs, receiver->exchange->caller.tenant, receiver->digest.text,
			   receiver->size, &receiver->outcome, &receiver->err);
	struct disk_space disk = disk_space_of(api->settings, folder);
	if (r == 0 && !receiver->outcome.refused && disk.free_bytes < 2 * disk.reserve_bytes)
		storing_refuse(&receiver->outcome, STORING_FULL,
			       "the disk is too full for an upload without Content-Length "
			       "(MIN_FREE_DISK_MB)");
	return r;
}

static int spool_body(struct receiver *receiver)
{
	auto_free char *folder = blob_spool_folder(receiver->exchange->api->settings);
	int r = check_room(receiver, folder);
	if (r == 0 && !receiver->outcome.refused)
		r = open_spool(receiver, folder);
	for (int64_t checked_size = 0; r == 0 && !receiver->outcome.refused;) {
		struct slice bytes;
		r = streamed_read(receiver->exchange->connection, &bytes);
		if (r < 0)
			return r;
		if (!bytes.len)
			return lseek(receiver->spool, 0, SEEK_SET) < 0
				       ? spool_failure(receiver, errno)
				       : 0;
		r = io_write_all(receiver->spool, bytes, 0);
		if (r < 0)
			return spool_failure(receiver, r);
		receiver->size += (int64_t)bytes.len;
		if (receiver->size >= checked_size + SPOOL_CHECK_BYTES) {
			checked_size = receiver->size;
			r = check_room(receiver, folder);
		}
	}
	return r;
}

static int learn_size(struct receiver *receiver)
{
	const struct exchange *exchange = receiver->exchange;
	if (exchange->connection->input.complete)
		receiver->size = (int64_t)exchange->connection->start.len;
	else if (slice_to_int(exchange_param(exchange, "CONTENT_LENGTH"), 0, INT64_MAX,
			      &receiver->size) < 0)
		return spool_body(receiver);
	return 0;
}

static int read_piece(struct receiver *receiver, struct slice *out)
{
	if (receiver->spool < 0)
		return streamed_read(receiver->exchange->connection, out);
	buf_truncate(&receiver->piece, 0);
	ssize_t count = io_read_some(receiver->spool, &receiver->piece, SPOOL_READ_BYTES);
	*out = buf_slice(&receiver->piece);
	return count < 0 ? spool_failure(receiver, (int)count)
			 : streamed_check(receiver->exchange->connection);
}

static int store_body(struct receiver *receiver)
{
	const struct exchange *exchange = receiver->exchange;
	auto_upload struct upload *upload = NULL;
	int r = upload_begin(exchange->api->blobs, exchange->caller.tenant, receiver->digest.text,
			     receiver->size, &upload, &receiver->outcome, &receiver->err);
	while (r == 0 && upload) {
		struct slice bytes;
		r = read_piece(receiver, &bytes);
		if (r == 0 && !bytes.len)
			return upload_finish(upload, &receiver->outcome, &receiver->err);
		if (r == 0)
			r = upload_write(upload, bytes, &receiver->err);
	}
	return r;
}

static void confirm(const struct receiver *receiver)
{
	struct exchange *exchange = receiver->exchange;
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_text(json, "blob", receiver->digest.text);
	json_add_int(json, "size", receiver->size);
	exchange_reply_json(exchange, json);
	if (receiver->outcome.kind == STORING_CREATED)
		exchange->status = 201;
}

void handle_blob_upload(struct exchange *exchange)
{
	CLEANUP(receiver_close) struct receiver receiver = { .exchange = exchange, .spool = -1 };
	if (!blob_digest_parse(exchange->path_value, &receiver.digest)) {
		exchange_fail(exchange, API_BAD_REQUEST,
			      "a blob's name must be the SHA-256 of its bytes: 64 hex digits");
		return;
	}
	int r = learn_size(&receiver);
	if (r == 0 && !receiver.outcome.refused)
		r = store_body(&receiver);
	if (r == 0 && receiver.outcome.refused)
		fail_storing(exchange, &receiver.outcome, NULL);
	else if (r == 0)
		confirm(&receiver);
	else if (!streamed_fail(exchange, r))
		fail_blobs_away(exchange, r, &receiver.err);
}
