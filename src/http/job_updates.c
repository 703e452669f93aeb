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

static void keep_result_event(struct job_updates *updates, const struct front_end *front_end,
			      const struct job_progress *progress)
{
	auto_buf struct buf text = { 0 };
	buf_add_text(&text, "data: ");
	front_end->print_result(&text, &progress->result, NULL);
	buf_add_text(&text, "\n\n");
	updates->result_event = payload_new(buf_slice(&text), true);
}

static void keep_result_body(struct job_updates *updates, const struct front_end *front_end,
			     const struct job_progress *progress)
{
	auto_buf struct buf text = { 0 };
	front_end->print_result(&text, &progress->result, &progress->warnings);
	buf_add_byte(&text, '\n');
	updates->result_body = payload_new(buf_slice(&text), true);
	updates->result_body_bytes = text.len;
}

int job_updates_read(struct job_updates *updates, struct store *store,
		     const struct front_end *front_end, int64_t after, struct error *err)
{
	if (updates->fresh && updates->after == after)
		return 0;
	bool with_events = after != UPDATES_NO_EVENTS;
	struct progress_query query = {
		.after = with_events ? after : 0,
		.max_event_bytes = with_events ? BATCH_BYTES : 0,
		.with_result = with_events ? !updates->result_event : !updates->result_body,
	};
	auto_progress struct job_progress progress = { 0 };
	int r = store_get_progress(store, updates->id, query, &progress, err);
	if (r < 0)
		return r;
	updates->fresh = true;
	updates->read_at_ms = clock_ms();
	updates->after = updates->last = after;
	updates->more = progress.more;
	updates->complete = progress.complete;
	keep_events(updates, &progress);
	if (progress.complete && query.with_result)
		(with_events ? keep_result_event : keep_result_body)(updates, front_end, &progress);
	return 0;
}

void job_updates_free(struct job_updates *updates)
{
	payload_drop(&updates->events);
	payload_drop(&updates->result_event);
	payload_drop(&updates->result_body);
}
