#include "http/stream/job_updates.h"

#include <inttypes.h>

#include "base/clock.h"
#include "job/result/result_json.h"
#include "store/queue/jobs.h"

#define BATCH_BYTES (64 * KIB)
/* As `after`: the last reading was for a waiter. */
#define NO_EVENTS (-1)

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

void job_result_print_event(struct buf *out, const struct job_result *result)
{
	buf_add_text(out, "data: ");
	result_encode(out, result);
	buf_add_text(out, "\n\n");
}

static void note_reading(struct job_updates *updates, int64_t after)
{
	updates->fresh = true;
	updates->read_at_ms = clock_ms();
	updates->after = updates->last = after;
}

int job_updates_read(struct job_updates *updates, struct store *store, int64_t after,
		     struct error *err)
{
	if (updates->fresh && updates->after == after)
		return 0;
	struct progress_query query = {
		.after = after,
		.max_event_bytes = BATCH_BYTES,
		.with_result = !updates->result_event,
		.max_result_bytes = LARGE_BYTES,
	};
	auto_progress struct job_progress progress = { 0 };
	int r = store_get_progress(store, updates->id, query, &progress, err);
	if (r < 0)
		return r;
	note_reading(updates, after);
	updates->more = progress.more;
	updates->needs_reader = progress.needs_reader;
	updates->complete = progress.complete;
	keep_events(updates, &progress);
	updates->result_is_large = progress.result_left_out;
	if (progress.complete && query.with_result && !progress.result_left_out) {
		auto_buf struct buf text = { 0 };
		job_result_print_event(&text, &progress.result);
		updates->result_event = payload_new(buf_slice(&text), true);
	}
	return 0;
}

int job_updates_read_end(struct job_updates *updates, struct store *store,
			 const struct handover *waiter, struct error *err)
{
	struct ended_job *ended = &updates->ended;
	if (ended->record.verdict && ended->has_request == waiter->with_request)
		return 1;
	if (!ended->record.verdict && updates->fresh && updates->after == NO_EVENTS)
		return 0;
	ended_job_free(ended);
	int r = ended_job_read(store, NULL, waiter, LARGE_BYTES, ended, err);
	if (r <= 0)
		ended_job_free(ended);
	if (r == 0)
		note_reading(updates, NO_EVENTS);
	return r;
}

void job_updates_free(struct job_updates *updates)
{
	payload_drop(&updates->events);
	payload_drop(&updates->result_event);
	ended_job_free(&updates->ended);
}

int job_result_frame(struct store *store, struct blobs *blobs, const struct handover *request,
		     struct buf *out, struct error *err)
{
	auto_ended_job struct ended_job job = { 0 };
	int r = ended_job_read(store, blobs, request, 0, &job, err);
	/* A replica that has taken over may lack the job's end. */
	if (r <= 0)
		return r < 0 ? r : error_set(err, ENOENT, "the job has no result");
	auto_buf struct buf text = { 0 };
	if (request->served)
		waiter_print_answer(&text, request, &job);
	else
		job_result_print_event(&text, job.record.result);
	ended_job_free(&job);
	fastcgi_frame(out, buf_slice(&text));
	fastcgi_frame_end(out);
	return 0;
}
