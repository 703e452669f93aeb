#include "http/job_lookup.h"

#include <string.h>

#include "base/alloc.h"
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

int job_lookup_request(struct exchange *exchange, const char *id, size_t max_bytes, struct buf *out)
{
	struct api *api = exchange->api;
	struct error err;
	enum api_error away = API_STORE_UNAVAILABLE;
	int r = store_get_request_up_to(api->store, api->blobs, id, caller_scope(&exchange->caller),
					max_bytes, out, &err);
	if (api->blobs && r == -EHOSTDOWN) {
		away = API_BLOB_STORE_UNAVAILABLE;
		if (api->history &&
		    history_get_request(api->history, id, max_bytes, out, NULL) == 0)
			r = 0;
	} else if (api->history && r == -ENOENT) {
		away = API_HISTORY_UNAVAILABLE;
		r = history_get_request(api->history, id, max_bytes, out, &err);
	}
	if (r == -EREMOTE)
		exchange->needs_turn = TURN_WITH_BLOB_STORE;
	else if (r < 0 && r != -EFBIG && r != -ENOENT)
		exchange_fail_away(exchange, away, &err);
	return r;
}

/* A malformed id names no job. */
static void add_plain_ids(struct strv *out, const struct strv *ids)
{
	for (size_t i = 0; i < ids->count; i++) {
		char id[JOB_ID_SIZE];
		strv_add(out, job_id_parse(slice_of(ids->items[i]), id) ? id : "");
	}
}

/* Fills in the records that Redis has let go, or has only with an abridged result. */
static int complete_from_history(const struct exchange *exchange, const struct strv *ids,
				 size_t room_bytes, struct record_list *records, struct error *err)
{
	auto_strv struct strv wanted = { 0 };
	auto_free size_t *places = xcalloc(ids->count, sizeof(*places));
	bool any_unknown = false;
	for (size_t i = 0; i < ids->count; i++) {
		const struct job_record *record = &records->items[i];
		if (*ids->items[i] && (!*record->id || record->result_abridged)) {
			places[wanted.count] = i;
			strv_add(&wanted, ids->items[i]);
			any_unknown |= !*record->id;
		}
	}
	if (!wanted.count)
		return 0;
	auto_record_list struct record_list rows = { 0 };
	int r = history_get_records(exchange->api->history, &wanted,
				    caller_scope(&exchange->caller), &room_bytes, &rows, err);
	/* If this fails, the abridged results still stand. */
	if (r < 0)
		return any_unknown ? r : 0;
	for (size_t i = 0, row = 0; i < wanted.count && row < rows.count; i++) {
		if (strcmp(wanted.items[i], rows.items[row].id) != 0)
			continue;
		struct job_record *record = &records->items[places[i]];
		/* The history lags: an unfinished row says less than an abridged result does. */
		if (!record->verdict || rows.items[row].verdict) {
			struct job_record replaced = *record;
			*record = rows.items[row];
			rows.items[row] = replaced;
		}
		row++;
	}
	return 0;
}

bool job_lookup_many(struct exchange *exchange, const struct strv *ids, struct record_list *out)
{
	struct api *api = exchange->api;
	auto_strv struct strv plain_ids = { 0 };
	add_plain_ids(&plain_ids, ids);
	size_t room_bytes = exchange->has_turn ? LOOKUP_MAX_RESULT_BYTES : LARGE_BYTES;
	struct error err;
	int r = store_get_records(api->store, api->blobs, &plain_ids,
				  caller_scope(&exchange->caller), &room_bytes, out, &err);
	if (r == -EREMOTE) {
		exchange->needs_turn = TURN_WITH_BLOB_STORE;
		return false;
	}
	enum api_error away =
		api->blobs && r == -EHOSTDOWN ? API_BLOB_STORE_UNAVAILABLE : API_STORE_UNAVAILABLE;
	if (r == 0 && api->history) {
		away = API_HISTORY_UNAVAILABLE;
		r = complete_from_history(exchange, &plain_ids, room_bytes, out, &err);
	}
	if (r < 0) {
		exchange_fail_away(exchange, away, &err);
		return false;
	}
	for (size_t i = 0; i < out->count && !exchange->has_turn; i++)
		if (out->items[i].result_left_out)
			exchange->needs_turn = TURN_FOR_OWN_ANSWER;
	return !exchange->needs_turn;
}
