/* The lists of jobs and of dead letters. A tenant is shown only its own. */
#include <ctype.h>
#include <string.h>

#include "api/cee/handlers.h"
#include "api/cee/record_json.h"
#include "api/cee/report_query.h"
#include "http/query.h"
#include "job/verdict.h"
#include "store/history/merged_list.h"

#define DEFAULT_LIMIT 50
#define MAX_LIMIT 500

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
	char *id_prefix;
	char before[JOB_ID_SIZE];
};

static void list_query_free(struct list_query *list)
{
	free(list->tenant);
	free(list->language);
	free(list->id_prefix);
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

static int read_id_prefix(struct slice query, char **out, struct error *err)
{
	static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
	int r = query_text(query, "id", out, err);
	for (size_t i = 0; r == 0 && *out && (*out)[i]; i++) {
		unsigned char given = (unsigned char)(*out)[i];
		if (shape[i] == 'x' ? !isxdigit(given) : given != (unsigned char)shape[i])
			return error_set(err, EINVAL,
					 "id must be a job id, or its first characters");
		(*out)[i] = (char)tolower(given);
	}
	return r;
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
		r = read_id_prefix(exchange->query, &list->id_prefix, err);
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
	filter->id_prefix = list->id_prefix;
	filter->viewer = caller_scope(&exchange->caller);
	filter->max_bytes = exchange_max_read_bytes(exchange);
	return 0;
}

static void reply_list(struct exchange *exchange, bool dead_letters_only)
{
	struct api *api = exchange->api;
	struct error err;
	CLEANUP(list_query_free) struct list_query query = { 0 };
	int r = read_list_query(exchange, &query, &err);
	if (r < 0) {
		fail_query(exchange, r, &err);
		return;
	}
	query.filter.dead_letters_only = dead_letters_only;
	auto_merged_list struct merged_list list = { 0 };
	r = merged_list_read(api->store, api->history, query.filter, &list, &err);
	if (r == -EFBIG) {
		exchange->needs_turn = TURN_FOR_OWN_ANSWER;
	} else if (r == -ENOENT && list.history_failed) {
		exchange_fail_away(exchange, API_HISTORY_UNAVAILABLE, &list.history_err);
	} else if (r == -ENOENT) {
		exchange_fail(exchange, API_NOT_FOUND,
			      "before names no job, or one that has expired");
	} else if (r < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
	} else {
		if (list.history_failed)
			exchange_header(exchange, "History-Unavailable: true");
		auto_json cJSON *json = record_list_to_json(&list.records);
		exchange_reply_json(exchange, json);
	}
}

void handle_job_list(struct exchange *exchange)
{
	reply_list(exchange, false);
}

void handle_dead_letters(struct exchange *exchange)
{
	reply_list(exchange, true);
}
