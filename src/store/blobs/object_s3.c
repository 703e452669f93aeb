/* An S3 bucket as a store. An object is one PUT, so a broken upload leaves nothing. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "store/blobs/object_backend.h"
#include "store/blobs/s3_request.h"

#define ID_LIFETIME_MS 10000
/* For a request without a large body. */
#define CALL_TIMEOUT_MS 5000
/* For a large body to move at all, and for the server to store it. */
#define STALL_TIMEOUT_MS 30000
#define FINISH_TIMEOUT_MS 120000

enum {
	HTTP_OK = 200,
	HTTP_CONFLICT = 409,
	HTTP_PRECONDITION_FAILED = 412,
	HTTP_RANGE_NOT_SATISFIABLE = 416,
	HTTP_NOT_IMPLEMENTED = 501,
};

struct s3_store {
	struct objects base;
	struct s3_client client;
};

struct s3_writer {
	struct object_writer base;
	struct s3_request *request;
};

struct s3_reader {
	struct object_reader base;
	struct objects *objects;
	/* NULL for an empty range. */
	struct s3_request *request;
	int64_t offset;
	int64_t bytes_left;
	/* When the store counts as silent; 0 until the caller has had to wait. */
	int64_t deadline_ms;
	/* What the last read gave. */
	struct buf given;
};

static struct s3_client *client_of(struct objects *objects)
{
	return &((struct s3_store *)objects)->client;
}

static int s3_store_open(const struct settings *settings, struct objects **out, struct error *err)
{
	auto_free struct s3_store *store = xcalloc(1, sizeof(*store));
	int r = s3_client_init(&store->client, settings, err);
	if (r == 0)
		*out = &TAKE_PTR(store)->base;
	return r;
}

static void s3_store_close(struct objects *objects)
{
	s3_client_free(client_of(objects));
	free(objects);
}

/* Makes a small request. Unless it could not be started, `out` is set whatever the result. */
static int call_and_wait(struct objects *objects, const struct s3_call *call, struct slice body,
			 struct s3_request **out, struct error *err)
{
	int r = s3_request_start(client_of(objects), call, out, err);
	if (r < 0)
		return r;
	(*out)->unsent = body;
	s3_request_wait(*out, CALL_TIMEOUT_MS);
	return s3_request_result(*out, err);
}

static int read_marker(struct objects *objects, struct buf *out, struct error *err)
{
	auto_s3_request struct s3_request *request = NULL;
	int r = call_and_wait(objects, &(struct s3_call){ "GET", MARKER_NAME }, SLICE(""), &request,
			      err);
	if (r == 0)
		buf_add_capped(out, buf_slice(&request->received), MARKER_MAX_BYTES);
	return request && s3_request_has_code(request, "NoSuchKey") ? -ENOENT : r;
}

static int make_marker(struct objects *objects, struct slice text, struct error *err)
{
	struct digest_text digest = digest_hex(text);
	struct s3_call put = { "PUT", MARKER_NAME, (int64_t)text.len, digest.text,
			       .header = "If-None-Match: *" };
	auto_s3_request struct s3_request *request = NULL;
	int r = call_and_wait(objects, &put, text, &request, err);
	long status = request ? request->status : 0;
	if (status != HTTP_NOT_IMPLEMENTED)
		return status == HTTP_PRECONDITION_FAILED || status == HTTP_CONFLICT ? 0 : r;
	s3_request_free(&request);
	put.header = NULL;
	return call_and_wait(objects, &put, text, &request, err);
}

static int writer_open(struct objects *objects, const char *name, int64_t size,
		       const struct digest_text *digest, struct object_writer **out,
		       struct error *err)
{
	auto_free struct s3_writer *writer = xcalloc(1, sizeof(*writer));
	writer->base.backend = objects->backend;
	int r = s3_request_start(client_of(objects),
				 &(struct s3_call){ "PUT", name, size, digest->text },
				 &writer->request, err);
	if (r == 0)
		*out = &TAKE_PTR(writer)->base;
	return r;
}

static int write_bytes(struct object_writer *base, struct slice bytes, struct error *err)
{
	struct s3_request *request = ((struct s3_writer *)base)->request;
	request->unsent = bytes;
	int64_t deadline_ms = clock_ms() + STALL_TIMEOUT_MS;
	while (request->unsent.len > 0 && !request->has_ended && clock_ms() < deadline_ms) {
		size_t unsent_len = request->unsent.len;
		s3_request_step(request);
		if (request->unsent.len < unsent_len)
			deadline_ms = clock_ms() + STALL_TIMEOUT_MS;
	}
	if (request->unsent.len == 0)
		return 0;
	request->unsent = SLICE("");
	int r = s3_request_result(request, err);
	return r < 0 ? r : error_set(err, EHOSTDOWN, "the blob store did not take the whole blob");
}

static int writer_finish(struct object_writer *base, struct error *err)
{
	struct s3_request *request = ((struct s3_writer *)base)->request;
	s3_request_wait(request, FINISH_TIMEOUT_MS);
	return s3_request_result(request, err);
}

static void writer_close(struct object_writer *base)
{
	s3_request_free(&((struct s3_writer *)base)->request);
	free(base);
}

static int reader_open(struct objects *objects, const char *name, int64_t offset, int64_t length,
		       struct object_reader **out, struct error *err)
{
	auto_free struct s3_reader *reader = xcalloc(1, sizeof(*reader));
	*reader = (struct s3_reader){
		{ objects->backend }, objects, .offset = offset, .bytes_left = length
	};
	auto_free char *range = xasprintf("%" PRId64 "-%" PRId64, offset, offset + length - 1);
	int r = length == 0 ? 0
			    : s3_request_start(client_of(objects),
					       &(struct s3_call){ "GET", name, .range = range },
					       &reader->request, err);
	if (r == 0)
		*out = &TAKE_PTR(reader)->base;
	return r;
}

/* A server that has lost the marker too is not the store that it was, and may yet come back. */
static int read_failure(struct s3_reader *reader, struct error *err)
{
	const struct s3_request *request = reader->request;
	int r = s3_request_result(request, err);
	if (r < 0 && !s3_request_has_code(request, "NoSuchKey") &&
	    request->status != HTTP_RANGE_NOT_SATISFIABLE)
		return r;
	auto_buf struct buf marker = { 0 };
	if (read_marker(reader->objects, &marker, err) < 0)
		return -EHOSTDOWN;
	return error_set(err, ENOENT, "an object of %s is gone or cut short",
			 reader->objects->settings->blob_url);
}

static int read_bytes(struct object_reader *base, struct slice *out, struct error *err)
{
	struct s3_reader *reader = (struct s3_reader *)base;
	struct s3_request *request = reader->request;
	*out = SLICE("");
	if (reader->bytes_left == 0)
		return 0;
	if (reader->deadline_ms == 0)
		reader->deadline_ms = clock_ms() + STALL_TIMEOUT_MS;
	s3_request_step(request);
	if (!s3_request_is_accepted(request) || request->received.len == 0)
		return request->has_ended || clock_ms() >= reader->deadline_ms
			       ? read_failure(reader, err)
			       : -EAGAIN;
	if (request->status == HTTP_OK && reader->offset > 0)
		return error_set(err, EHOSTDOWN, "the blob store does not serve ranges");

	struct buf emptied = reader->given;
	buf_truncate(&emptied, 0);
	reader->given = request->received;
	request->received = emptied;
	*out = slice_at(buf_slice(&reader->given), 0, (size_t)reader->bytes_left);
	reader->bytes_left -= (int64_t)out->len;
	reader->deadline_ms = 0;
	return 0;
}

static void reader_close(struct object_reader *base)
{
	struct s3_reader *reader = (struct s3_reader *)base;
	s3_request_free(&reader->request);
	buf_free(&reader->given);
	free(reader);
}

static int remove_object(struct objects *objects, const char *name, struct error *err)
{
	auto_s3_request struct s3_request *request = NULL;
	int r = call_and_wait(objects, &(struct s3_call){ "DELETE", name }, SLICE(""), &request,
			      err);
	return request && s3_request_has_code(request, "NoSuchKey") ? 0 : r;
}

const struct object_backend s3_backend = {
	.id_lifetime_ms = ID_LIFETIME_MS,
	.open = s3_store_open,
	.close = s3_store_close,
	.read_marker = read_marker,
	.make_marker = make_marker,
	.writer_open = writer_open,
	.write = write_bytes,
	.writer_finish = writer_finish,
	.writer_close = writer_close,
	.reader_open = reader_open,
	.read = read_bytes,
	.reader_close = reader_close,
	.remove = remove_object,
};
