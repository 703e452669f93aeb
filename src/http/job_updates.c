#include "http/job_updates.h"

#include <inttypes.h>

#include "base/clock.h"
#include "store/queue/jobs.h"

#define BATCH_BYTES (64 * KIB)

static void keep_events(struct job_updates *updates, const struct job_progress *progress)
{
	auto_buf struct buf text = { 0 };
	for (size_t i = 0; i < progress->event_count; i++) {
		const struct job_event *event = &progress->events[i];
		buf_printf(&text, "event: %.*s\nid: %" PRId64 "\ndata: %.*s\n\n",
			   SLICE_ARGS(event->name), event->id, SLICE_ARGS(event->data));
		updates->last = event->id;
	}
	payload_drop(&updates->events);
	if (text.len)
		updates->events = payload_new(buf_slice(&text), false);
}

static void keep_result(struct job_updates *updates, struct slice result)
{
	auto_buf struct buf text = { 0 };
	slice_skip(&result, 1);
	buf_add_slice(&text, result);
	buf_add_text(&text, "\n\n");
	updates->result = payload_new(buf_slice(&text), true);
	updates->result_bytes = text.len;
}

int job_updates_read(struct job_updates *updates, struct store *store, int64_t after,
		     struct error *err)
{
	if (updates->fresh && updates->after == after)
		return 0;
	bool with_events = after != UPDATES_NO_EVENTS;
	auto_progress struct job_progress progress = { 0 };
	int r = store_get_progress(store, updates->id, NULL, with_events ? after : 0,
				   with_events ? BATCH_BYTES : 0, &progress, err);
	if (r < 0)
		return r;
	updates->fresh = true;
	updates->read_at_ms = clock_ms();
	updates->after = updates->last = after;
	updates->more = progress.more;
	updates->complete = progress.result.len > 0;
	keep_events(updates, &progress);
	if (updates->complete && !updates->result)
		keep_result(updates, progress.result);
	return 0;
}

void job_updates_free(struct job_updates *updates)
{
	payload_drop(&updates->events);
	payload_drop(&updates->result);
}
