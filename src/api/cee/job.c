/* The routes of one job. Redis is asked first, and Postgres for what Redis has let go. */
#include <string.h>

#include "api/cee/handlers.h"
#include "base/log.h"
#include "http/handover.h"
#include "store/queue/jobs.h"

/* Event ids pass through Lua, whose numbers are doubles. */
#define MAX_EVENT_ID INT32_MAX

/* The same words for every id, so that they tell nothing of other tenants' jobs. */
static void fail_unknown(struct exchange *exchange)
{
	exchange_fail(exchange, API_NOT_FOUND, "there is no job with this id, or it has expired");
}

static void fail_lookup(struct exchange *exchange, int code, enum api_error away,
			const struct error *err)
{
	if (code == -ENOENT)
		fail_unknown(exchange);
	else
		exchange_fail_away(exchange, away, err);
}

/* Replaces exchange->job, unless it fails. */
static int load_from_history(struct exchange *exchange, const char *id, struct error *err)
{
	auto_record struct job_record record = { 0 };
	int r = history_get_record(exchange->api->history, id, &record, err);
	if (r < 0)
		return r;
	const char *scope = caller_scope(&exchange->caller);
	if (scope && strcmp(scope, record.tenant) != 0)
		return -ENOENT;
	/* The history lags: an unfinished row says less than an abridged result does. */
	if (exchange->job.verdict && !record.verdict)
		return -ENOENT;
	struct job_record replaced = exchange->job;
	exchange->job = record;
	record = replaced;
	exchange->job_from_history = true;
	return 0;
}

bool load_callers_job(struct exchange *exchange, struct slice id_text)
{
	char id[JOB_ID_SIZE];
	if (!job_id_parse(id_text, id)) {
		fail_unknown(exchange);
		return false;
	}
	log_set_job(id);
	struct api *api = exchange->api;
	struct error err;
	enum api_error away = API_STORE_UNAVAILABLE;
	int r = store_get_record(api->store, id, caller_scope(&exchange->caller), &exchange->job,
				 &err);
	if (api->history && r == -ENOENT) {
		away = API_HISTORY_UNAVAILABLE;
		r = load_from_history(exchange, id, &err);
	} else if (api->history && r == 0 && exchange->job.result_abridged) {
		/* If this fails, the abridged result still stands. */
		load_from_history(exchange, id, &err);
	}
	if (r < 0)
		fail_lookup(exchange, r, away, &err);
	return r == 0;
}

static void reply_record(struct exchange *exchange, const struct job_record *record)
{
	record_print(&exchange->content, record);
	buf_add_byte(&exchange->content, '\n');
	exchange_reply(exchange, 200, JSON_TYPE);
}

void handle_job(struct exchange *exchange)
{
	reply_record(exchange, &exchange->job);
}

void handle_job_request(struct exchange *exchange)
{
	struct api *api = exchange->api;
	struct error err;
	enum api_error away = API_STORE_UNAVAILABLE;
	int r = store_get_request(api->store, exchange->job.id, caller_scope(&exchange->caller),
				  &exchange->content, &err);
	if (api->history && r == -ENOENT) {
		away = API_HISTORY_UNAVAILABLE;
		r = history_get_request(api->history, exchange->job.id, &exchange->content, &err);
	}
	if (r == -ENOENT)
		exchange_fail(exchange, API_NOT_FOUND, "this job's request is no longer kept");
	else if (r < 0)
		exchange_fail_away(exchange, away, &err);
	else
		exchange_reply(exchange, 200, JSON_TYPE);
}

/* 1 if a stream is needed: the job is still to end, or has events to replay. */
static int needs_stream(struct exchange *exchange, int64_t after, struct error *err)
{
	const struct job_record *job = &exchange->job;
	if (!job->verdict)
		return exchange->job_from_history ? -ENOENT : 1;
	if (exchange->job_from_history)
		return 0;
	auto_progress struct job_progress progress = { 0 };
	int r = store_get_progress(exchange->api->store, job->id, NULL, after, 1, &progress, err);
	return r < 0 ? r : progress.event_count > 0;
}

void handle_result(struct exchange *exchange)
{
	struct handover handover = { 0 };
	struct slice last_event = exchange_param(exchange, "HTTP_LAST_EVENT_ID");
	if (last_event.len && slice_to_int(last_event, 0, MAX_EVENT_ID, &handover.after) < 0) {
		exchange_fail(exchange, API_BAD_REQUEST,
			      "Last-Event-ID must be the id of an event, a whole number");
		return;
	}
	struct error err;
	int r = needs_stream(exchange, handover.after, &err);
	if (r < 0) {
		fail_lookup(exchange, r, API_STORE_UNAVAILABLE, &err);
	} else if (r) {
		memcpy(handover.id, exchange->job.id, sizeof(handover.id));
		handover.finished = exchange->job.verdict;
		handover_send(exchange, &handover);
	} else {
		buf_printf(&exchange->content, "data: %s\n\n", buf_text(&exchange->job.result));
		exchange_reply(exchange, 200, EVENTS_TYPE);
	}
}

void handle_cancel(struct exchange *exchange)
{
	struct error err;
	auto_record struct job_record record = { 0 };
	int r = exchange->job.verdict
			? -EALREADY
			: store_cancel(exchange->api->store, exchange->job.id,
				       caller_scope(&exchange->caller), &record, &err);
	if (r == -EALREADY)
		exchange_fail(exchange, API_ALREADY_ENDED, "the job has already ended, as %s",
			      record.verdict ? record.verdict : exchange->job.verdict);
	else if (r < 0)
		fail_lookup(exchange, r, API_STORE_UNAVAILABLE, &err);
	else
		reply_record(exchange, &record);
}
