/* The routes that list or sum many jobs. A tenant is shown only its own. */
#include <string.h>

#include "api/cee/handlers.h"
#include "api/cee/record_json.h"
#include "api/cee/stats_json.h"
#include "api/cee/usage_csv.h"
#include "api/cee/usage_json.h"
#include "base/log.h"
#include "http/query.h"
#include "job/verdict.h"
#include "store/queue/dead_letters.h"
#include "store/queue/jobs.h"

#define DEFAULT_LIMIT 50
#define MAX_LIMIT 500
#define DEFAULT_USAGE_DAYS 30

static void fail_query(struct exchange *exchange, int code, const struct error *err)
{
	exchange_fail(exchange, code == -EACCES ? API_FORBIDDEN : API_BAD_REQUEST, "%s",
		      err->message);
}

static void reply_list(struct exchange *exchange, const struct record_list *records)
{
	auto_json cJSON *json = record_list_to_json(records);
	exchange_reply_json(exchange, json);
}

/* Sets `out` to the tenant whose jobs are asked for, or NULL for all. The caller frees it. */
static int read_tenant(const struct exchange *exchange, char **out, struct error *err)
{
	int r = query_text(exchange->query, "tenant", out, err);
	const char *scope = caller_scope(&exchange->caller);
	if (r < 0 || !scope)
		return r;
	if (!*out)
		*out = slice_dup(slice_of(scope));
	else if (strcmp(*out, scope) != 0)
		return error_set(err, EACCES, "tenant must be this key's own tenant");
	return 0;
}

static int read_limit(struct slice query, size_t *out, struct error *err)
{
	int64_t limit = DEFAULT_LIMIT;
	int r = query_int(query, "limit", 1, INT64_MAX, &limit, err);
	*out = limit < MAX_LIMIT ? (size_t)limit : MAX_LIMIT;
	return r;
}

/* A filter, with the strings that it borrows. */
struct list_query {
	struct record_filter filter;
	char *tenant;
	char *language;
	char before[JOB_ID_SIZE];
};

static void list_query_free(struct list_query *list)
{
	free(list->tenant);
	free(list->language);
}

static int read_outcome_filter(struct slice query, struct record_filter *filter, struct error *err)
{
	static const char *const statuses[] = { "queued", "running", "completed", "failed", NULL };
	const char *verdicts[JOB_VERDICT_COUNT + 1] = { 0 };
	for (int i = 0; i < JOB_VERDICT_COUNT; i++)
		verdicts[i] = verdict_name((enum verdict)i);
	int r = query_choice(query, "status", statuses, &filter->status, err);
	return r < 0 ? r : query_choice(query, "verdict", verdicts, &filter->verdict, err);
}

static int read_list_query(const struct exchange *exchange, struct list_query *list,
			   struct error *err)
{
	struct record_filter *filter = &list->filter;
	auto_free char *before = NULL;
	int r = read_tenant(exchange, &list->tenant, err);
	if (r == 0)
		r = read_limit(exchange->query, &filter->limit, err);
	if (r == 0)
		r = read_outcome_filter(exchange->query, filter, err);
	if (r == 0)
		r = query_text(exchange->query, "language", &list->language, err);
	if (r == 0)
		r = query_text(exchange->query, "before", &before, err);
	if (r < 0)
		return r;
	if (before && !job_id_parse(slice_of(before), list->before))
		return error_set(err, EINVAL, "before must be a job id");

	/* Old jobs may be in a language that is no longer configured. */
	const struct language *language =
		languages_find(exchange->api->languages, slice_of(list->language));
	filter->language = language ? language->id : list->language;
	filter->before = before ? list->before : NULL;
	filter->tenant = list->tenant;
	filter->viewer = caller_scope(&exchange->caller);
	filter->max_bytes = exchange_max_read_bytes(exchange);
	return 0;
}

void handle_job_list(struct exchange *exchange)
{
	struct api *api = exchange->api;
	struct error err;
	CLEANUP(list_query_free) struct list_query list = { 0 };
	int r = read_list_query(exchange, &list, &err);
	if (r < 0) {
		fail_query(exchange, r, &err);
		return;
	}
	/* Redis has the recent jobs, also while Postgres is away or behind. */
	auto_record_list struct record_list records = { 0 };
	struct error history_err;
	int history_r = api->history
				? history_list(api->history, &list.filter, &records, &history_err)
				: -ENOENT;
	if (history_r == -EFBIG) {
		exchange->needs_turn = TURN_FOR_OWN_ANSWER;
		return;
	}
	if (history_r < 0 && history_r != -ENOENT && history_r != -EHOSTDOWN)
		log_warn("listing jobs from Redis alone: %s", history_err.message);
	if (history_r < 0)
		r = store_list_jobs(api->store, &list.filter, &records, &err);

	if (r == -EFBIG)
		exchange->needs_turn = TURN_FOR_OWN_ANSWER;
	else if (r == -ENOENT && history_r != -ENOENT)
		exchange_fail_away(exchange, API_HISTORY_UNAVAILABLE, &history_err);
	else if (r == -ENOENT)
		exchange_fail(exchange, API_NOT_FOUND,
			      "before names no job, or one that has expired");
	else if (r < 0)
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
	else
		reply_list(exchange, &records);
}

void handle_dead_letters(struct exchange *exchange)
{
	struct error err;
	size_t limit;
	auto_record_list struct record_list records = { 0 };
	int r = read_limit(exchange->query, &limit, &err);
	if (r < 0)
		fail_query(exchange, r, &err);
	else if (store_list_dead_letters(exchange->api->store, limit, &records, &err) < 0)
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
	else
		reply_list(exchange, &records);
}

void handle_stats(struct exchange *exchange)
{
	static const char *const ranges[] = { "hour", "day", NULL };
	const char *range = ranges[0];
	struct error err;
	int r = query_choice(exchange->query, "range", ranges, &range, &err);
	if (r < 0) {
		fail_query(exchange, r, &err);
		return;
	}
	struct store *store = exchange->api->store;
	const char *tenant = caller_scope(&exchange->caller);
	auto_stats struct stats stats = { 0 };
	auto_workers struct workers workers = { 0 };
	r = store_get_stats(store, tenant, range == ranges[0] ? STATS_HOUR : STATS_DAY, &stats,
			    &err);
	if (r == 0 && !tenant)
		r = store_get_workers(store, &workers, &err);
	if (r < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
		return;
	}
	auto_json cJSON *json = stats_to_json(&stats, range, tenant ? NULL : &workers);
	cJSON_AddBoolToObject(json, "playground", exchange->api->settings->playground_enabled);
	exchange_reply_json(exchange, json);
}

void handle_usage(struct exchange *exchange)
{
	static const char *const formats[] = { "json", "csv", NULL };
	const char *format = formats[0];
	int64_t days = DEFAULT_USAGE_DAYS;
	struct error err;
	auto_free char *tenant = NULL;
	int r = read_tenant(exchange, &tenant, &err);
	if (r == 0)
		r = query_int(exchange->query, "days", 1, USAGE_MAX_DAYS, &days, &err);
	if (r == 0)
		r = query_choice(exchange->query, "format", formats, &format, &err);
	if (r < 0) {
		fail_query(exchange, r, &err);
		return;
	}
	auto_usage struct usage usage = { 0 };
	if (store_get_usage(exchange->api->store, tenant, days, &usage, &err) < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
	} else if (format == formats[1]) {
		usage_print_csv(&exchange->content, &usage);
		exchange_header(exchange,
				"Content-Disposition: attachment; filename=\"usage.csv\"");
		exchange_reply(exchange, 200, "text/csv; charset=utf-8");
	} else {
		auto_json cJSON *json = usage_to_json(&usage, exchange->caller.is_operator);
		json_add_int(json, "job_ttl_seconds", exchange->api->settings->job_ttl_seconds);
		exchange_reply_json(exchange, json);
	}
}
