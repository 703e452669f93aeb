/* The client's parser of server-sent events: how the bytes are split must change nothing. */
#include <assert.h>

#include "client/event_parser.h"
#include "fuzz.h"

static int record(void *log, const char *name, struct slice data)
{
	buf_printf(log, "%s:%zu:", name, data.len);
	buf_add_slice(log, data);
	return 0;
}

static void parse(struct slice bytes, size_t step, struct buf *log)
{
	CLEANUP(event_parser_free)
	struct event_parser events = { .handle = record, .context = log, .max_bytes = 256 };
	int rc = 0;
	for (size_t at = 0; rc == 0 && at < bytes.len; at += step)
		rc = event_parser_feed(&events, slice_at(bytes, at, step));
	buf_printf(log, "%d:%s", rc, buf_text(&events.last_id));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice bytes = { (const char *)data, size };
	auto_buf struct buf whole = { 0 };
	auto_buf struct buf split = { 0 };
	parse(bytes, size, &whole);
	parse(bytes, 1, &split);
	assert(slice_equal(buf_slice(&whole), buf_slice(&split)));
	return 0;
}
