/* The routes that read and cancel jobs. For a path with {id}, the router has loaded the record. */
#include "api/cee/handlers.h"
#include "api/cee/record_json.h"
#include "http/handover.h"
#include "http/job_lookup.h"
#include "http/query.h"
#include "http/stream/job_updates.h"
#include "store/queue/jobs.h"

/* Event ids pass through Lua, whose numbers are doubles. */
#define MAX_EVENT_ID INT32_MAX

static void reply_record(struct exchange *exchange, const struct job_record *record)
{
	auto_json cJSON *json = record_to_json(record);
	exchange_reply_json(exchange, json);
}

/* An empty id keeps its place, so that the answer lines up with the question. */
static int read_ids(struct slice query, struct strv *out, struct error *err)
{
	auto_free char *text = NULL;
	int r = query_text(query, "ids", &text, err);
	if (r == 0 && !text)
		return error_set(err, EINVAL, "ids is required, as in /jobs?ids=a,b,c");
	struct slice rest = slice_of(text), id;
	while (slice_split(&rest, ',', &id)) {
		if (out->count == LOOKUP_MAX_JOBS)
			return error_set(err, E2BIG, "ids may name at most %d jobs",
					 LOOKUP_MAX_JOBS);
		strv_add_slice(out, slice_trim(id));
	}
	return r;
}

void handle_jobs(struct exchange *exchange)
{
	auto_strv struct strv ids = { 0 };
	struct error err;
	int r = read_ids(exchange->query, &ids, &err);
	if (r < 0)
		exchange_fail_input(exchange, r, &err);
	auto_record_list struct record_list records = { 0 };
	if (r < 0 || !job_lookup_many(exchange, &ids, &records))
		return;
	for (size_t i = 0; i < records.count; i++) {
		const struct job_record *record = &records.items[i];
		auto_json cJSON *json = *record->id ? record_to_json(record) : cJSON_CreateNull();
		if (record->result_left_out)
			cJSON_AddTrueToObject(json, "result_omitted");
		buf_add_byte(&exchange->content, i ? ',' : '[');
		json_print(&exchange->content, json);
	}
	buf_add_text(&exchange->content, "]\n");
	exchange_reply(exchange, 200, JSON_TYPE);
}

void handle_job(struct exchange *exchange)
{
	if (job_lookup_result(exchange))
		reply_record(exchange, &exchange->job);
}

void handle_job_request(struct exchange *exchange)
{
	int r = job_lookup_request(exchange, exchange->job.id, exchange_max_read_bytes(exchange),
				   &exchange->content);
	if (r == -EFBIG)
		exchange->needs_turn = TURN_FOR_SHARED_ANSWER;
	else if (r == -ENOENT)
		exchange_fail(exchange, API_NOT_FOUND, "this job's request is no longer kept");
	else if (r == 0)
		exchange_reply(exchange, 200, JSON_TYPE);
}

/* 1 if a stream is needed: the job is still to end, or has events to replay. */
static int needs_stream(struct exchange *exchange, int64_t after, struct error *err)
{
	const struct job_record *job = &exchange->job;
	if (!job->result && !job->result_left_out)
		return exchange->job_from_history ? -ENOENT : 1;
	if (exchange->job_from_history)
		return 0;
	auto_progress struct job_progress progress = { 0 };
	int r = store_get_progress(exchange->api->store, job->id,
				   (struct progress_query){ after, .max_event_bytes = 1 },
				   &progress, err);
	return r < 0 ? r : progress.event_count > 0;
}

static void reply_result_event(struct exchange *exchange)
{
	/* The job was read anew for its large result, which may have gone meanwhile. */
	if (!exchange->job.result) {
		job_lookup_fail(exchange, -ENOENT, API_STORE_UNAVAILABLE, NULL);
		return;
	}
	job_result_print_event(&exchange->content, exchange->job.result);
	exchange_reply(exchange, 200, EVENTS_TYPE);
}

void handle_result(struct exchange *exchange)
{
	int64_t after = 0;
	struct slice last_event = exchange_param(exchange, "HTTP_LAST_EVENT_ID");
	if (last_event.len && slice_to_int(last_event, 0, MAX_EVENT_ID, &after) < 0) {
		exchange_fail(exchange, API_BAD_REQUEST,
			      "Last-Event-ID must be the id of an event, a whole number");
		return;
	}
	struct error err;
	int r = needs_stream(exchange, after, &err);
	if (r < 0) {
		job_lookup_fail(exchange, r, API_STORE_UNAVAILABLE, &err);
	} else if (r) {
		handover_follow(exchange, after);
	} else if (job_lookup_result(exchange)) {
		reply_result_event(exchange);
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
		job_lookup_fail(exchange, r, API_STORE_UNAVAILABLE, &err);
	else
		reply_record(exchange, &record);
}
