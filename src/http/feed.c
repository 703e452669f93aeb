#include "http/feed.h"

#include <inttypes.h>

#include "base/clock.h"
#include "store/queue/jobs.h"

#define BATCH_BYTES (64 * KIB)

static void keep_events(struct feed *feed, const struct job_progress *progress)
{
	auto_buf struct buf text = { 0 };
	for (size_t i = 0; i < progress->event_count; i++) {
		const struct job_event *event = &progress->events[i];
		buf_printf(&text, "event: %.*s\nid: %" PRId64 "\ndata: %.*s\n\n",
			   SLICE_ARGS(event->name), event->id, SLICE_ARGS(event->data));
		feed->last = event->id;
	}
	payload_drop(&feed->events);
	if (text.len)
		feed->events = payload_new(buf_slice(&text), false);
}

static void keep_result(struct feed *feed, struct slice result)
{
	auto_buf struct buf text = { 0 };
	slice_skip(&result, 1);
	buf_add_slice(&text, result);
	buf_add_text(&text, "\n\n");
	feed->result = payload_new(buf_slice(&text), true);
	feed->result_bytes = text.len;
}

int feed_read(struct feed *feed, struct store *store, int64_t after, struct error *err)
{
	if (feed->fresh && feed->after == after)
		return 0;
	bool with_events = after != FEED_NO_EVENTS;
	auto_progress struct job_progress progress = { 0 };
	int r = store_get_progress(store, feed->id, NULL, with_events ? after : 0,
				   with_events ? BATCH_BYTES : 0, &progress, err);
	if (r < 0)
		return r;
	feed->fresh = true;
	feed->read_at_ms = clock_ms();
	feed->after = feed->last = after;
	feed->more = progress.more;
	feed->complete = progress.result.len > 0;
	keep_events(feed, &progress);
	if (feed->complete && !feed->result)
		keep_result(feed, progress.result);
	return 0;
}

void feed_free(struct feed *feed)
{
	payload_drop(&feed->events);
	payload_drop(&feed->result);
}
