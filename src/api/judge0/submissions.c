/* Reading and deleting submissions. A job that came by another API is an unknown one. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "api/judge0/answer.h"
#include "api/judge0/handlers.h"
#include "api/judge0/status.h"
#include "base/utf8.h"
#include "http/job_lookup.h"
#include "http/query.h"
#include "store/queue/jobs.h"

#define DEFAULT_PER_PAGE 20
#define MAX_PER_PAGE 200
#define MAX_PAGE INT32_MAX

static bool is_submission(const struct job_record *record)
{
	return slice_is(slice_of(record->api), JUDGE0_API);
}

/* False if it has answered. */
static bool read_view(struct exchange *exchange, struct judge0_view *view)
{
	struct error err;
	int r = judge0_view_read(exchange->query, view, &err);
	if (r < 0)
		exchange_fail(exchange, API_BAD_REQUEST, "%s", err.message);
	return r == 0;
}

static void fail_too_many(struct exchange *exchange)
{
	exchange_fail(exchange, API_BAD_REQUEST,
		      "these submissions are too large for one answer; ask for fewer");
}

/*
 * Takes the size of the job's request from `room_bytes`, which is NULL for no limit. Gives NULL if
 * it has answered, or asked for a turn.
 */
static cJSON *show(struct exchange *exchange, const struct job_record *record,
		   struct judge0_view view, size_t *room_bytes)
{
	auto_buf struct buf request = { 0 };
	int r = judge0_view_needs_request(view)
			? job_lookup_request(exchange, record->id,
					     room_bytes ? MAX(*room_bytes, 1) : 0, &request)
			: 0;
	if (r == -EFBIG && exchange->has_turn)
		fail_too_many(exchange);
	else if (r == -EFBIG)
		exchange->needs_turn = TURN_FOR_OWN_ANSWER;
	if (r < 0 && r != -ENOENT)
		return NULL;
	if (room_bytes)
		*room_bytes -= MIN(*room_bytes, request.len);
	return judge0_submission_to_json(record, buf_slice(&request), view);
}

/* For exchange->job. NULL if it has answered, or asked for a turn. */
static cJSON *show_job(struct exchange *exchange, struct judge0_view view)
{
	size_t room_bytes = LARGE_BYTES;
	if (!is_submission(&exchange->job))
		job_lookup_fail(exchange, -ENOENT, API_STORE_UNAVAILABLE, NULL);
	else if (job_lookup_result(exchange))
		return show(exchange, &exchange->job, view,
			    exchange->has_turn ? NULL : &room_bytes);
	/* The query changes the answer, so its readers cannot share one. */
	if (exchange->needs_turn == TURN_FOR_SHARED_ANSWER)
		exchange->needs_turn = TURN_FOR_OWN_ANSWER;
	return NULL;
}

void judge0_handle_submission(struct exchange *exchange)
{
	struct judge0_view view;
	auto_json cJSON *json = read_view(exchange, &view) ? show_job(exchange, view) : NULL;
	if (json)
		exchange_reply_json(exchange, json);
}

/*
 * {"submissions": [...]}, with null for an unknown id. NULL if it has answered, or asked for a
 * turn.
 */
static cJSON *show_many(struct exchange *exchange, const struct strv *ids)
{
	struct judge0_view view;
	auto_record_list struct record_list records = { 0 };
	if (!read_view(exchange, &view) || !job_lookup_many(exchange, ids, &records))
		return NULL;
	auto_json cJSON *json = cJSON_CreateObject();
	cJSON *array = cJSON_AddArrayToObject(json, "submissions");
	size_t room_bytes = exchange->has_turn
				    ? 2 * (size_t)exchange->api->settings->max_request_bytes
				    : LARGE_BYTES;
	for (const struct job_record *record = records.items;
	     record < records.items + records.count; record++) {
		cJSON *item = NULL;
		if (!is_submission(record))
			item = cJSON_CreateNull();
		else if (record->result_left_out)
			fail_too_many(exchange);
		else
			item = show(exchange, record, view, &room_bytes);
		if (!item)
			return NULL;
		cJSON_AddItemToArray(array, item);
	}
	return TAKE_PTR(json);
}

void judge0_handle_batch(struct exchange *exchange)
{
	struct error err;
	auto_free char *listed = NULL;
	if (query_text(exchange->query, "tokens", &listed, &err) < 0) {
		exchange_fail(exchange, API_BAD_REQUEST, "%s", err.message);
		return;
	}
	auto_strv struct strv tokens = { 0 };
	strv_split(&tokens, listed ? slice_of(listed) : exchange_param(exchange, "HTTP_TOKENS"),
		   ',');
	auto_json cJSON *json = judge0_admit_batch_size(exchange, tokens.count)
					? show_many(exchange, &tokens)
					: NULL;
	if (json)
		exchange_reply_json(exchange, json);
}

/* False if it has answered. */
static bool read_positive(struct exchange *exchange, const char *name, int64_t max, int64_t *out)
{
	auto_free char *text = NULL;
	if (query_text(exchange->query, name, &text, NULL) == 0 &&
	    (!text || slice_to_int(slice_of(text), 1, INT64_MAX, out) == 0)) {
		*out = MIN(*out, max);
		return true;
	}
	exchange_fail(exchange, API_BAD_REQUEST, "invalid %s: %s", name,
		      utf8_excerpt(slice_of(text)).text);
	return false;
}

static void add_page_number(cJSON *meta, const char *name, int64_t number, bool exists)
{
	cJSON_AddItemToObject(meta, name, exists ? json_int(number) : cJSON_CreateNull());
}

void judge0_handle_page(struct exchange *exchange)
{
	int64_t page = 1, per_page = DEFAULT_PER_PAGE, total = 0;
	if (!read_positive(exchange, "page", MAX_PAGE, &page) ||
	    !read_positive(exchange, "per_page", MAX_PER_PAGE, &per_page))
		return;
	struct error err;
	auto_strv struct strv ids = { 0 };
	if (store_page_of_api(exchange->api->store, JUDGE0_API, (page - 1) * per_page, per_page,
			      &ids, &total, &err) < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
		return;
	}
	auto_json cJSON *json = show_many(exchange, &ids);
	if (!json)
		return;
	/* The index may name a job that has just expired. */
	cJSON *array = json_get(json, "submissions");
	for (int i = cJSON_GetArraySize(array) - 1; i >= 0; i--)
		if (cJSON_IsNull(cJSON_GetArrayItem(array, i)))
			cJSON_DeleteItemFromArray(array, i);
	int64_t pages = howmany(total, per_page);
	cJSON *meta = cJSON_AddObjectToObject(json, "meta");
	json_add_int(meta, "current_page", page);
	add_page_number(meta, "next_page", page + 1, page < pages);
	add_page_number(meta, "prev_page", page - 1, page > 1);
	json_add_int(meta, "total_pages", pages);
	json_add_int(meta, "total_count", total);
	exchange_reply_json(exchange, json);
}

void judge0_handle_delete(struct exchange *exchange)
{
	struct judge0_view view;
	if (!exchange->api->settings->judge0_delete_enabled) {
		exchange_fail(exchange, API_BAD_REQUEST, "delete not allowed");
		return;
	}
	if (!read_view(exchange, &view) || !job_lookup(exchange, exchange->path_value))
		return;
	view.in_base64 = true;
	auto_json cJSON *json = show_job(exchange, view);
	if (!json)
		return;
	struct error err;
	enum judge0_status status = judge0_ending_of(&exchange->job).status;
	if (!exchange->job.verdict)
		exchange_fail(exchange, API_BAD_REQUEST,
			      "submission cannot be deleted because its status is %d (%s)",
			      (int)status, judge0_status_description(status));
	else if (store_delete_job(exchange->api->store, exchange->job.id, &err) < 0)
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
	else
		exchange_reply_json(exchange, json);
}
