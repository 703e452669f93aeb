#include "store/queue/jobs.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "job/result/result_json.h"
#include "store/blobs/moved.h"
#include "store/scripts.h"

/* A list whose filters have no small index stops here. */
#define LIST_TIMEOUT_MS 10000
/* An abridged result can take 100 KB, and Redis serves nobody else while a script runs. */
#define RECORDS_PER_SCRIPT 25
/* For a list with `max_bytes`: a long search is as much work as a large answer. */
#define MAX_SCRIPTS_IF_LIMITED 4

static char *text_field(const redisReply *fields, const char *name)
{
	struct slice value = reply_slice(reply_field(fields, name));
	return value.len > 0 ? slice_dup(value) : NULL;
}

void record_fields_from_reply(const redisReply *reply, struct job_record *out)
{
	const redisReply *fields = reply_at(reply, 1);
	char *api = text_field(fields, "api");
	*out = (struct job_record){
		.tenant = text_field(fields, "tenant"),
		.api = api ? api : xstrdup(RECORD_DEFAULT_API),
		.language = text_field(fields, "language"),
		.status = text_field(fields, "status"),
		.verdict = text_field(fields, "verdict"),
		.error = text_field(fields, "error"),
		.worker_id = text_field(fields, "worker"),
		.callback = text_field(fields, "callback"),
		.timeout_ms = reply_field_int(fields, "timeout_ms"),
		.memory_limit_mb = reply_field_int(fields, "memory_mb"),
		.attempts = reply_field_int(fields, "attempts"),
		.created_us = reply_field_int(fields, "created"),
		.started_us = reply_field_int(fields, "started"),
		.finished_us = reply_field_int(fields, "finished"),
		.result_abridged = reply_field_int(fields, "abridged") != 0,
	};
	snprintf(out->id, sizeof(out->id), "%s", reply_text(reply_at(reply, 0)));
	warnings_decode(reply_slice(reply_field(fields, "warnings")), &out->warnings);
}

int record_from_reply(const redisReply *reply, struct job_record *out, struct error *err)
{
	record_fields_from_reply(reply, out);
	return record_decode_result(out, reply_slice(reply_at(reply, 2)), err);
}

static struct store_args job_args(const struct store *store, const char *id, const char *tenant)
{
	struct store_args args = script_args(store);
	store_arg(&args, id);
	store_arg(&args, tenant);
	return args;
}

/* These scripts give nil for a job that the caller cannot see. */
static int run_on_job(struct store *store, struct store_script *script,
		      const struct store_args *args, redisReply **out, struct error *err)
{
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, script, args, &reply, err);
	if (r < 0)
		return r;
	if (reply->type == REDIS_REPLY_NIL)
		return error_set(err, ENOENT, "there is no such job");
	*out = TAKE_PTR(reply);
	return 0;
}

/*
 * Points `out` at the result that a script gave, or at its copy in `moved`. If a result that had
 * moved is lost, gives the abridged one and returns 1.
 */
static int read_result(struct blobs *blobs, const redisReply *value, struct buf *moved,
		       struct slice *out, struct error *err)
{
	*out = reply_slice(value);
	if (!moved_is_note(value))
		return 0;
	int r = moved_read(blobs, value, moved, err);
	*out = r == 0 ? buf_slice(moved) : moved_brief(value);
	return r == -ENOENT ? 1 : r;
}

/* Reads what record.lua gives, and records.lua for each job. */
static int read_record(struct blobs *blobs, const redisReply *reply, struct job_record *out,
		       struct error *err)
{
	auto_buf struct buf moved = { 0 };
	struct slice result;
	int is_lost = read_result(blobs, reply_at(reply, 2), &moved, &result, err);
	if (is_lost < 0)
		return is_lost;
	record_fields_from_reply(reply, out);
	out->result_abridged |= is_lost;
	out->result_left_out = reply_int(reply_at(reply, 3)) != 0;
	return record_decode_result(out, result, err);
}

int store_get_record(struct store *store, struct blobs *blobs, const char *id, const char *tenant,
		     size_t max_result_bytes, struct job_record *out, struct error *err)
{
	auto_args struct store_args args = job_args(store, id, tenant);
	store_arg_int(&args, (int64_t)max_result_bytes);
	auto_reply redisReply *reply = NULL;
	int r = run_on_job(store, &script_record, &args, &reply, err);
	return r < 0 ? r : read_record(blobs, reply, out, err);
}

int store_get_records(struct store *store, struct blobs *blobs, const struct strv *ids,
		      const char *tenant, size_t *room_bytes, struct record_list *out,
		      struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, tenant);
	store_arg_int(&args, (int64_t)*room_bytes);
	for (size_t i = 0; i < ids->count; i++)
		store_arg(&args, ids->items[i]);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_records, &args, &reply, err);
	*room_bytes = (size_t)reply_int(reply_at(reply, 0));
	for (size_t i = 0; i < ids->count && r == 0; i++) {
		const redisReply *found = reply_at(reply_at(reply, 1), i);
		struct job_record *record = record_list_add(out);
		if (reply_count(found))
			r = read_record(blobs, found, record, err);
	}
	return r;
}

static int get_bytes(struct store *store, struct blobs *blobs, const char *id, const char *tenant,
		     const char *kind, size_t max_bytes, struct buf *out, struct error *err)
{
	auto_args struct store_args args = job_args(store, id, tenant);
	store_arg(&args, kind);
	store_arg_int(&args, (int64_t)max_bytes);
	auto_reply redisReply *reply = NULL;
	int r = run_on_job(store, &script_request, &args, &reply, err);
	if (r == 0 && reply->type == REDIS_REPLY_INTEGER)
		return error_set(err, EFBIG, "the %s has more than %zu bytes", kind, max_bytes);
	if (moved_is_note(reply))
		return moved_read(blobs, reply, out, err);
	if (r == 0)
		buf_add_slice(out, reply_slice(reply));
	return r;
}

int store_get_request(struct store *store, const char *id, const char *tenant, struct buf *out,
		      struct error *err)
{
	return get_bytes(store, NULL, id, tenant, "request", 0, out, err);
}

int store_get_request_up_to(struct store *store, struct blobs *blobs, const char *id,
			    const char *tenant, size_t max_bytes, struct buf *out,
			    struct error *err)
{
	return get_bytes(store, blobs, id, tenant, "request", max_bytes, out, err);
}

int store_get_spec(struct store *store, const char *id, struct buf *out, struct error *err)
{
	return get_bytes(store, NULL, id, NULL, "spec", 0, out, err);
}

int store_delete_job(struct store *store, const char *id, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, id);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_delete, &args, &reply, err);
	return r == 0 && !reply_int(reply) ? error_set(err, EBUSY, "the job has not ended") : r;
}

int store_page_of_api(struct store *store, const char *api, int64_t offset, int64_t count,
		      struct strv *ids, int64_t *total, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, api);
	store_arg_int(&args, offset);
	store_arg_int(&args, count);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_page, &args, &reply, err);
	*total = reply_int(reply_at(reply, 0));
	reply_strings(reply_at(reply, 1), ids);
	return r;
}

int store_cancel(struct store *store, const char *id, const char *tenant, struct job_record *out,
		 struct error *err)
{
	auto_args struct store_args args = job_args(store, id, tenant);
	auto_reply redisReply *reply = NULL;
	int r = run_on_job(store, &script_cancel, &args, &reply, err);
	if (r < 0)
		return r;
	r = record_from_reply(reply_at(reply, 1), out, err);
	if (r == 0 && reply_int(reply_at(reply, 0)) == 0)
		return error_set(err, EALREADY, "the job has already ended");
	return r;
}

static int list_batch(struct store *store, const struct record_filter *filter, int64_t from_us,
		      size_t limit, redisReply **out, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, filter->viewer);
	store_arg(&args, filter->before);
	if (from_us)
		store_arg_int(&args, from_us);
	else
		store_arg(&args, "");
	store_arg_int(&args, (int64_t)limit);
	store_arg(&args, filter->tenant);
	store_arg(&args, filter->status);
	store_arg(&args, filter->verdict);
	store_arg(&args, filter->language);
	store_arg(&args, filter->dead_letters_only ? "1" : "");
	store_arg(&args, filter->id_prefix);
	return run_on_job(store, &script_list, &args, out, err);
}

static size_t result_and_warnings_bytes(const redisReply *record)
{
	return reply_slice(reply_at(record, 2)).len +
	       reply_slice(reply_field(reply_at(record, 1), "warnings")).len;
}

int store_list_jobs(struct store *store, const struct record_filter *filter,
		    struct record_list *out, struct error *err)
{
	int64_t deadline_ms = clock_ms() + LIST_TIMEOUT_MS;
	int64_t from_us = filter->before_us;
	size_t bytes = 0;
	int scripts = 0;
	do {
		if (clock_ms() > deadline_ms)
			return error_set(err, ETIMEDOUT, "the list took too long to search");
		if (filter->max_bytes && ++scripts > MAX_SCRIPTS_IF_LIMITED)
			return error_set(err, EFBIG, "the list needs a long search");
		auto_reply redisReply *reply = NULL;
		size_t wanted = MIN(filter->limit - out->count, RECORDS_PER_SCRIPT);
		int r = list_batch(store, filter, from_us, wanted, &reply, err);
		const redisReply *records = reply_at(reply, 0);
		for (size_t i = 0; r == 0 && i < reply_count(records); i++) {
			bytes += result_and_warnings_bytes(reply_at(records, i));
			if (filter->max_bytes && bytes > filter->max_bytes)
				return error_set(err, EFBIG, "the list is too large");
			r = record_from_reply(reply_at(records, i), record_list_add(out), err);
		}
		if (r < 0)
			return r;
		/* A script that found all that was wanted may have stopped within its batch. */
		from_us = wanted && reply_count(records) == wanted
				  ? out->items[out->count - 1].created_us
				  : reply_int(reply_at(reply, 1));
	} while (from_us > filter->since_us && out->count < filter->limit);
	return 0;
}

void job_progress_free(struct job_progress *progress)
{
	free(progress->events);
	result_free(&progress->result);
	strv_free(&progress->warnings);
	store_reply_free(&progress->reply);
	*progress = (struct job_progress){ 0 };
}

int store_get_progress(struct store *store, const char *id, struct progress_query query,
		       struct job_progress *out, struct error *err)
{
	auto_args struct store_args args = job_args(store, id, NULL);
	store_arg_int(&args, query.after);
	store_arg_int(&args, (int64_t)MIN(query.max_event_bytes, INT32_MAX));
	store_arg_int(&args, query.with_result);
	store_arg_int(&args, (int64_t)query.max_result_bytes);
	redisReply *reply = NULL;
	int r = run_on_job(store, &script_progress, &args, &reply, err);
	if (r < 0)
		return r;
	const redisReply *events = reply_at(reply, 2);
	*out = (struct job_progress){
		.more = reply_int(reply_at(reply, 1)) != 0,
		.events = xcalloc(reply_count(events), sizeof(*out->events)),
		.event_count = reply_count(events),
		.reply = reply,
	};
	out->complete = reply_int(reply_at(reply, 0)) != 0 && !out->more;
	for (size_t i = 0; i < out->event_count; i++) {
		struct job_event *event = &out->events[i];
		event->id = query.after + 1 + (int64_t)i;
		event->data = reply_slice(reply_at(events, i));
		slice_split(&event->data, ' ', &event->name);
	}
	out->result_left_out = reply_int(reply_at(reply, 5)) != 0;
	out->needs_reader = reply_int(reply_at(reply, 6)) != 0;
	if (!out->complete || !query.with_result || out->result_left_out)
		return 0;
	auto_buf struct buf moved = { 0 };
	struct slice result;
	r = read_result(query.blobs, reply_at(reply, 3), &moved, &result, err);
	if (r < 0)
		return r;
	if (!result.len)
		return error_set(err, ENOENT, "the job's result has expired");
	warnings_decode(reply_slice(reply_at(reply, 4)), &out->warnings);
	return result_decode(result, &out->result, err);
}
