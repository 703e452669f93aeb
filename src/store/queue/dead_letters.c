#include "store/queue/dead_letters.h"

#include "base/alloc.h"
#include "job/spec_format.h"
#include "store/queue/jobs.h"
#include "store/scripts.h"

static int not_a_letter(const char *id, struct error *err)
{
	return error_set(err, ENOENT, "%s is no dead letter", id);
}

int store_purge_dead_letter(struct store *store, const char *id, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, id);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_purge, &args, &reply, err);
	return r == 0 && reply_int(reply) == 0 ? not_a_letter(id, err) : r;
}

int store_get_dead_letter(struct store *store, const char *id, struct dead_letter *out,
			  struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, id);
	store_arg(&args, NULL);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_record, &args, &reply, err);
	if (r < 0)
		return r;
	if (!reply_field(reply_at(reply, 1), "dead"))
		return not_a_letter(id, err);
	out->live = reply_field_int(reply_at(reply, 1), "live") != 0;
	r = record_from_reply(reply, &out->record, err);
	return r < 0 ? r : store_get_request(store, id, NULL, &out->request, err);
}

void dead_letter_free(struct dead_letter *letter)
{
	record_free(&letter->record);
	buf_free(&letter->request);
}

/* What `request_only` in struct submission needs. */
static void outline_spec(const struct dead_letter *letter, struct job_spec *out)
{
	out->language = xstrdup(letter->record.language);
	out->limits.wall_ms = letter->record.timeout_ms;
	out->limits.memory_mb = letter->record.memory_limit_mb;
	out->live = letter->live;
}

int store_retry_dead_letter(struct store *store, const char *id, struct admission *out,
			    struct error *err)
{
	auto_dead_letter struct dead_letter letter = { 0 };
	int r = store_get_dead_letter(store, id, &letter, err);
	if (r < 0)
		return r;
	auto_buf struct buf stored = { 0 };
	auto_spec struct job_spec spec = { 0 };
	r = store_get_spec(store, id, &stored, err);
	bool request_only = r == -ENOENT;
	if (request_only)
		outline_spec(&letter, &spec);
	else if (r < 0)
		return r;
	else if (spec_decode(buf_slice(&stored), &spec, err) < 0)
		return error_wrap(err, EINVAL, "cannot read the spec of %s", id);

	/* A retry that was cut short before the purge can be repeated, and makes no second job. */
	auto_free char *key = xasprintf("dead letter %s", id);
	struct submission submission = {
		.tenant = letter.record.tenant,
		.spec = &spec,
		.request_only = request_only,
		.request = buf_slice(&letter.request),
		.warnings = &letter.record.warnings,
		.idempotency_key = slice_of(key),
		.retry_of = id,
		.api = letter.record.api,
	};
	r = store_accept(store, &submission, out, err);
	if (r < 0 || out->cause)
		return r;
	r = store_purge_dead_letter(store, id, err);
	return r == -ENOENT ? 0 : r;
}
