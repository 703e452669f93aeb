#include "store/queue/jobs.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "store/scripts.h"

/* A list whose filters have no small index stops here. */
#define LIST_TIMEOUT_MS 10000

static char *text_field(const redisReply *fields, const char *name)
{
	struct slice value = reply_slice(reply_field(fields, name));
	return value.len > 0 ? slice_dup(value) : NULL;
}

void record_from_reply(const redisReply *reply, struct job_record *out)
{
	const redisReply *fields = reply_at(reply, 1);
	*out = (struct job_record){
		.tenant = text_field(fields, "tenant"),
		.language = text_field(fields, "language"),
		.status = text_field(fields, "status"),
		.verdict = text_field(fields, "verdict"),
		.error = text_field(fields, "error"),
		.worker_id = text_field(fields, "worker"),
		.timeout_ms = reply_int(reply_field(fields, "timeout_ms")),
		.memory_limit_mb = reply_int(reply_field(fields, "memory_mb")),
		.attempts = reply_int(reply_field(fields, "attempts")),
		.created_us = reply_int(reply_field(fields, "created")),
		.started_us = reply_int(reply_field(fields, "started")),
		.finished_us = reply_int(reply_field(fields, "finished")),
		.result_abridged = reply_int(reply_field(fields, "abridged")) != 0,
	};
	snprintf(out->id, sizeof(out->id), "%s", reply_text(reply_at(reply, 0)));
	buf_add_slice(&out->result, reply_slice(reply_at(reply, 2)));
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

int store_get_record(struct store *store, const char *id, const char *tenant,
		     struct job_record *out, struct error *err)
{
	auto_args struct store_args args = job_args(store, id, tenant);
	auto_reply redisReply *reply = NULL;
	int r = run_on_job(store, &script_record, &args, &reply, err);
	if (r == 0)
		record_from_reply(reply, out);
	return r;
}

int store_get_request(struct store *store, const char *id, const char *tenant, struct buf *out,
		      struct error *err)
{
	auto_args struct store_args args = job_args(store, id, tenant);
	auto_reply redisReply *reply = NULL;
	int r = run_on_job(store, &script_request, &args, &reply, err);
	if (r == 0)
		buf_add_slice(out, reply_slice(reply));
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
	record_from_reply(reply_at(reply, 1), out);
	if (reply_int(reply_at(reply, 0)) == 0)
		return error_set(err, EALREADY, "the job has already ended");
	return 0;
}

static int list_batch(struct store *store, const struct record_filter *filter, bool dead_only,
		      const char *from, size_t limit, redisReply **out, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, filter->viewer);
	store_arg(&args, filter->before);
	store_arg(&args, from);
	store_arg_int(&args, (int64_t)limit);
	store_arg(&args, filter->tenant);
	store_arg(&args, filter->status);
	store_arg(&args, filter->verdict);
	store_arg(&args, filter->language);
	store_arg(&args, dead_only ? "1" : "");
	return run_on_job(store, &script_list, &args, out, err);
}

int store_list_records(struct store *store, const struct record_filter *filter, bool dead_only,
		       struct buf *out, struct error *err)
{
	int64_t deadline_ms = clock_ms() + LIST_TIMEOUT_MS;
	auto_buf struct buf items = { 0 };
	auto_buf struct buf from = { 0 };
	size_t count = 0;
	do {
		if (clock_ms() > deadline_ms)
			return error_set(err, ETIMEDOUT, "the list took too long to search");
		auto_reply redisReply *reply = NULL;
		int r = list_batch(store, filter, dead_only, buf_text(&from), filter->limit - count,
				   &reply, err);
		if (r < 0)
			return r;
		const redisReply *records = reply_at(reply, 0);
		for (size_t i = 0; i < reply_count(records); i++) {
			auto_record struct job_record record = { 0 };
			record_from_reply(reply_at(records, i), &record);
			if (count++ > 0)
				buf_add_byte(&items, ',');
			record_print(&items, &record);
		}
		buf_truncate(&from, 0);
		buf_add_slice(&from, reply_slice(reply_at(reply, 1)));
	} while (from.len > 0 && count < filter->limit);
	buf_add_byte(out, '[');
	buf_add_slice(out, buf_slice(&items));
	buf_add_byte(out, ']');
	return 0;
}

int store_list_jobs(struct store *store, const struct record_filter *filter, struct buf *out,
		    struct error *err)
{
	return store_list_records(store, filter, false, out, err);
}

void job_progress_free(struct job_progress *progress)
{
	free(progress->events);
	store_reply_free(&progress->reply);
	*progress = (struct job_progress){ 0 };
}

int store_get_progress(struct store *store, const char *id, const char *tenant, int64_t after,
		       size_t max_event_bytes, struct job_progress *out, struct error *err)
{
	if (after < 0)
		after = 0;
	auto_args struct store_args args = job_args(store, id, tenant);
	store_arg_int(&args, after);
	store_arg_int(&args, (int64_t)(max_event_bytes < INT32_MAX ? max_event_bytes : INT32_MAX));
	redisReply *reply = NULL;
	int r = run_on_job(store, &script_progress, &args, &reply, err);
	if (r < 0)
		return r;
	const redisReply *events = reply_at(reply, 4);
	*out = (struct job_progress){
		.live = reply_int(reply_at(reply, 0)) != 0,
		.finished = reply_int(reply_at(reply, 1)) != 0,
		.result_abridged = reply_int(reply_at(reply, 2)) != 0,
		.more = reply_int(reply_at(reply, 3)) != 0,
		.events = xcalloc(reply_count(events), sizeof(*out->events)),
		.event_count = reply_count(events),
		.result = reply_slice(reply_at(reply, 5)),
		.reply = reply,
	};
	for (size_t i = 0; i < out->event_count; i++) {
		struct job_event *event = &out->events[i];
		event->id = after + 1 + (int64_t)i;
		event->data = reply_slice(reply_at(events, i));
		slice_split(&event->data, ' ', &event->name);
	}
	return 0;
}
