/* The routes that sum many jobs. A tenant is shown only its own. */
#include "api/admission.h"
#include "api/cee/handlers.h"
#include "api/cee/report_query.h"
#include "api/cee/stats_json.h"
#include "api/cee/usage_csv.h"
#include "api/cee/usage_json.h"
#include "http/query.h"

#define DEFAULT_USAGE_DAYS 30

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
	auto_metrics struct metrics metrics = { 0 };
	if (r == 0 && !tenant)
		r = store_get_metrics(store, &metrics, &err);
	if (r < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
		return;
	}
	/* Dead letters leave Redis oldest first, and the history keeps them. */
	struct history *history = tenant ? NULL : exchange->api->history;
	int64_t older_letters = 0;
	if (history && history_count_dead_letters(history, stats.oldest_dead_letter_us,
						  &older_letters, &err) < 0)
		exchange_header(exchange, "History-Unavailable: true");
	stats.dead_letters += older_letters;

	auto_json cJSON *json = stats_to_json(&stats, range, tenant ? NULL : &workers);
	if (!tenant)
		stats_add_storage(json, &metrics);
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
		json_add_int(json, "default_rate_limit_rpm", default_rate_limit(exchange));
		json_add_int(json, "job_ttl_seconds", exchange->api->settings->job_ttl_seconds);
		exchange_reply_json(exchange, json);
	}
}
