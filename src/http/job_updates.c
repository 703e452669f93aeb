#include "http/job_updates.h"

#include <inttypes.h>

#include "base/clock.h"
#include "http/exchange.h"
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

static void print_result(struct buf *out, const struct front_end *front_end,
			 const struct job_progress *progress, bool as_body)
{
	buf_add_text(out, as_body ? "" : "data: ");
	front_end->print_result(out, &progress->result, as_body ? &progress->warnings : NULL);
	buf_add_text(out, as_body ? "\n" : "\n\n");
}

static void keep_result(struct job_updates *updates, const struct front_end *front_end,
			const struct job_progress *progress, bool as_body)
{
	auto_buf struct buf text = { 0 };
	print_result(&text, front_end, progress, as_body);
	if (as_body) {
		updates->result_body = payload_new(buf_slice(&text), true);
		updates->result_body_bytes = text.len;
	} else {
		updates->result_event = payload_new(buf_slice(&text), true);
	}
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
		.max_result_bytes = LARGE_BYTES,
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
	updates->result_is_large = progress.result_left_out;
	if (progress.complete && query.with_result && !progress.result_left_out)
		keep_result(updates, front_end, &progress, !with_events);
	return 0;
}

void job_updates_free(struct job_updates *updates)
{
	payload_drop(&updates->events);
	payload_drop(&updates->result_event);
	payload_drop(&updates->result_body);
}

int job_result_frame(struct store *store, struct blobs *blobs, const struct front_end *front_end,
		     const char *id, bool as_body, struct slice headers, struct buf *out,
		     struct error *err)
{
	auto_progress struct job_progress progress = { 0 };
	int r = store_get_progress(store, id,
				   (struct progress_query){ .with_result = true, .blobs = blobs },
				   &progress, err);
	if (r < 0)
		return r;
	/* A replica that has taken over may lack the job's end. */
	if (!progress.complete)
		return error_set(err, ENOENT, "the job has no result");
	store_reply_free(&progress.reply);
	auto_buf struct buf text = { 0 };
	print_result(&text, front_end, &progress, as_body);
	job_progress_free(&progress);

	auto_buf struct buf head = { 0 };
	if (as_body)
		exchange_print_head(&head, 200, JSON_TYPE, (int64_t)text.len, headers);
	fastcgi_frame(out, buf_slice(&head));
	fastcgi_frame(out, buf_slice(&text));
	fastcgi_frame_end(out);
	return 0;
}
