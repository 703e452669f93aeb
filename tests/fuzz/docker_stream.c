/* Docker's attach stream. The first byte says how the rest is cut, which must not matter. */
#include <assert.h>

#include "fuzz.h"
#include "protocol/docker_stream.h"

static int decode(struct slice in, size_t step, struct buf *out)
{
	struct docker_stream stream = { 0 };
	int rc = 0;
	for (size_t at = 0; rc == 0 && at < in.len; at += step)
		rc = docker_stream_decode(&stream, slice_at(in, at, step), out);
	return rc;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size == 0)
		return 0;
	struct slice in = { (const char *)data + 1, size - 1 };
	auto_buf struct buf whole = { 0 };
	auto_buf struct buf pieces = { 0 };
	int rc = decode(in, size, &whole);
	int rc_in_pieces = decode(in, data[0] + 1U, &pieces);
	assert(rc == rc_in_pieces && slice_equal(buf_slice(&whole), buf_slice(&pieces)));
	assert(whole.len <= in.len);
	return 0;
}
