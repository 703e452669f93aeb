#include "store/history/backlog.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "store/scripts.h"

/* Lua takes only a few thousand arguments at once. */
#define BACKLOG_MAX_BATCH 1000

void backlog_batch_free(struct backlog_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		record_free(&batch->entries[i].record);
	free(batch->entries);
	store_reply_free(&batch->reply);
	*batch = (struct backlog_batch){ 0 };
}

static void read_entry(const redisReply *reply, struct backlog_entry *out)
{
	const redisReply *fields = reply_at(reply_at(reply, 0), 1);
	record_fields_from_reply(reply_at(reply, 0), &out->record);
	out->withdrawn = reply_count(fields) == 0;
	out->callback_only = reply_field(fields, "callback_only");
	out->dead_letter = reply_field(fields, "dead");
	out->version = reply_field_int(fields, "version");
	out->cpu_ns = reply_field_int(fields, "cpu_ns");
	out->result = reply_slice(reply_at(reply_at(reply, 0), 2));
	out->summary = reply_slice(reply_at(reply, 1));
	out->request = reply_slice(reply_at(reply, 2));
}

int backlog_read(struct store *store, size_t max_count, int64_t wait_ms, struct backlog_batch *out,
		 struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, store_settings(store)->worker_id);
	store_arg_int(&args, (int64_t)MIN(max_count, BACKLOG_MAX_BATCH));
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_backlog_read, &args, &reply, err);
	if (r < 0)
		return r;
	if (reply->type == REDIS_REPLY_NIL) {
		/* It is another writer's turn. Sleep, so as not to take its wake-ups. */
		clock_sleep_ms(wait_ms);
	} else if (reply_count(reply) == 0 && wait_ms > 0) {
		auto_strv struct strv lists = { 0 };
		strv_add(&lists, "cee:wake:outbox");
		store_reply_free(&reply);
		r = store_run_after_wake(store, &lists, wait_ms, &script_backlog_read, &args,
					 &reply, err);
		if (r < 0)
			return r;
	}
	out->count = reply_count(reply);
	out->entries = xcalloc(out->count, sizeof(*out->entries));
	for (size_t i = 0; i < out->count; i++)
		read_entry(reply_at(reply, i), &out->entries[i]);
	out->reply = TAKE_PTR(reply);
	return 0;
}

int backlog_acknowledge(struct store *store, const struct backlog_batch *batch, struct error *err)
{
	if (batch->count == 0)
		return 0;
	auto_args struct store_args args = script_args(store);
	for (size_t i = 0; i < batch->count; i++) {
		store_arg(&args, batch->entries[i].record.id);
		store_arg_int(&args, batch->entries[i].version);
	}
	return store_run(store, &script_backlog_acknowledge, &args, NULL, err);
}
