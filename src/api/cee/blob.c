/* GET, HEAD and DELETE of /blobs/{sha256}. They run in a blob process. */
#include <string.h>

#include "api/blob_errors.h"
#include "api/cee/handlers.h"
#include "base/log.h"
#include "http/transfer/streamed_connection.h"

/* The same words for every name, so that they tell nothing of other tenants' blobs. */
static void fail_lookup(struct exchange *exchange, int code, const struct error *err)
{
	if (code == -ENOENT)
		exchange_fail(exchange, API_NOT_FOUND,
			      "there is no blob with this SHA-256, or it has expired");
	else
		fail_blobs_away(exchange, code, err);
}

/* With the CSP and the nosniff that nginx adds, no browser shows or runs it. */
static int send_piece(struct exchange *exchange, const struct blob *blob, struct slice bytes)
{
	if (!exchange->connection->answer_has_begun) {
		exchange_header(exchange, "Content-Disposition: attachment");
		exchange->content_length = blob->size;
		exchange_reply(exchange, 200, "application/octet-stream");
	}
	return streamed_send(exchange, bytes);
}

/* The last piece goes only if the digest is right, so no client gets a damaged blob whole. */
static int send_bytes(struct exchange *exchange, const struct blob *blob, struct error *err)
{
	auto_object_reader struct object_reader *reader = NULL;
	auto_digest_stream struct digest_stream *hash = digest_stream_new();
	int r = blobs_read(exchange->api->blobs, blob, 0, blob->size, &reader, err);
	for (int64_t left = blob->size; r == 0 && left > 0;) {
		struct slice bytes;
		r = object_read(reader, &bytes, err);
		if (r < 0) {
			r = r == -EAGAIN ? streamed_check(exchange->connection) : r;
			continue;
		}
		left -= (int64_t)bytes.len;
		digest_stream_add(hash, bytes);
		if ((left <= 0 || !bytes.len) &&
		    strcmp(digest_stream_hex(hash).text, blob->digest.text) != 0)
			return error_set(err, ENOENT, "its bytes have another SHA-256");
		r = send_piece(exchange, blob, bytes);
	}
	return r;
}

void handle_blob(struct exchange *exchange)
{
	struct blobs *blobs = exchange->api->blobs;
	const char *tenant = exchange->caller.tenant;
	struct error err;
	struct digest_text digest;
	struct blob blob = { 0 };
	int r = blob_digest_parse(exchange->path_value, &digest)
			? blobs_find(blobs, tenant, digest.text, &blob, &err)
			: 0;
	if (r < 0 || !blob.held) {
		fail_lookup(exchange, r < 0 ? r : -ENOENT, &err);
		return;
	}
	bool is_head = slice_is(exchange_param(exchange, "REQUEST_METHOD"), "HEAD");
	r = is_head || !blob.size ? send_piece(exchange, &blob, SLICE(""))
				  : send_bytes(exchange, &blob, &err);
	if (r == 0) {
		streamed_end(exchange->connection);
		return;
	}
	if (streamed_fail(exchange, r))
		return;
	if (r == -ENOENT) {
		log_warn("the blob %s is lost or damaged: %s", digest.text, err.message);
		blobs_note_check(blobs, tenant, &blob, false);
	}
	fail_lookup(exchange, r, &err);
}

void handle_blob_delete(struct exchange *exchange)
{
	struct error err;
	struct digest_text digest;
	int r = blob_digest_parse(exchange->path_value, &digest)
			? blobs_delete(exchange->api->blobs, exchange->caller.tenant, digest.text,
				       &err)
			: -ENOENT;
	if (r == 0)
		exchange_reply(exchange, 204, NULL);
	else if (r == -EBUSY)
		exchange_fail(exchange, API_BLOB_IN_USE, "%s", err.message);
	else
		fail_lookup(exchange, r, &err);
}
