#include "http/job_lookup.h"

#include <string.h>

#include "base/log.h"
#include "store/queue/jobs.h"

/* The same words for every id, so that they tell nothing of other tenants' jobs. */
static void fail_unknown(struct exchange *exchange)
{
	exchange_fail(exchange, API_NOT_FOUND, "there is no job with this id, or it has expired");
}

void job_lookup_fail(struct exchange *exchange, int code, enum api_error away,
		     const struct error *err)
{
	if (code == -ENOENT)
		fail_unknown(exchange);
	else
		exchange_fail_away(exchange, away, err);
}

/* Replaces exchange->job, unless it fails. */
static int load_from_history(struct exchange *exchange, const char *id, size_t max_result_bytes,
			     struct error *err)
{
	auto_record struct job_record record = { 0 };
	int r = history_get_record(exchange->api->history, id, max_result_bytes, &record, err);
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

static bool load(struct exchange *exchange, const char *id, size_t max_result_bytes)
{
	struct api *api = exchange->api;
	struct error err;
	enum api_error away = API_STORE_UNAVAILABLE;
	int r = store_get_record(api->store, api->blobs, id, caller_scope(&exchange->caller),
				 max_result_bytes, &exchange->job, &err);
	if (r == -EREMOTE) {
		exchange->needs_turn = TURN_WITH_BLOB_STORE;
		return false;
	}
	if (api->blobs && r == -EHOSTDOWN) {
		away = API_BLOB_STORE_UNAVAILABLE;
		/* A job moves only once the history has all of it. */
		if (api->history && load_from_history(exchange, id, max_result_bytes, NULL) == 0)
			r = 0;
	} else if (api->history && r == -ENOENT) {
		away = API_HISTORY_UNAVAILABLE;
		r = load_from_history(exchange, id, max_result_bytes, &err);
	} else if (api->history && r == 0 && exchange->job.result_abridged) {
		/* If this fails, the abridged result still stands. */
		load_from_history(exchange, id, max_result_bytes, &err);
	}
	if (r < 0)
		job_lookup_fail(exchange, r, away, &err);
	return r == 0;
}

bool job_lookup(struct exchange *exchange, struct slice id_text)
{
	char id[JOB_ID_SIZE];
	if (!job_id_parse(id_text, id)) {
		fail_unknown(exchange);
		return false;
	}
	log_set_job(id);
	return load(exchange, id, LARGE_BYTES);
}

bool job_lookup_result(struct exchange *exchange)
{
	if (!exchange->job.result_left_out)
		return true;
	if (!exchange->has_turn) {
		exchange->needs_turn = TURN_FOR_SHARED_ANSWER;
		return false;
	}
	char id[JOB_ID_SIZE];
	memcpy(id, exchange->job.id, sizeof(id));
	record_free(&exchange->job);
	exchange->job_from_history = false;
	return load(exchange, id, 0);
}
