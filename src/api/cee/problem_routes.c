/* The routes of stored problems. Each may be large work, so each takes a turn. */
#include "api/blob_errors.h"
#include "api/cee/caller_store.h"
#include "api/cee/handlers.h"
#include "api/cee/record_json.h"
#include "api/cee/report_query.h"
#include "api/cee/request/problem.h"
#include "base/clock.h"
#include "store/blobs/problems.h"

/* The same words for every name, so that they tell nothing of other tenants' problems. */
static void fail_lookup(struct exchange *exchange, int code, const struct error *err)
{
	if (code == -ENOENT)
		exchange_fail(exchange, API_NOT_FOUND, "there is no problem of this name");
	else
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, err);
}

static void add_summary(cJSON *json, const struct problem_summary *summary)
{
	char time[RFC3339_SIZE];
	clock_format(summary->updated_us, time);
	json_add_text(json, "name", summary->name);
	json_add_int(json, "version", summary->version);
	json_add_text(json, "updated_at", time);
}

static void add_listed(cJSON *json, const struct problem_summary *summary)
{
	add_summary(json, summary);
	json_add_int(json, "size", summary->document_bytes + summary->blob_bytes);
	json_add_int(json, "test_count", summary->test_count);
	cJSON *verdicts = cJSON_AddObjectToObject(json, "verdicts");
	for (enum verdict verdict = 0; verdict < JOB_VERDICT_COUNT; verdict++)
		if (summary->verdicts[verdict])
			json_add_int(verdicts, verdict_name(verdict), summary->verdicts[verdict]);
}

static void store_problem(struct exchange *exchange, struct caller_store *caller,
			  struct slice document, size_t test_count, const struct strv *warnings)
{
	auto_free char *name = slice_dup(exchange->path_value);
	const struct problem_upload upload = {
		exchange->caller.tenant, name,	    document, &caller->store.named,
		&caller->store.missing,	 test_count
	};
	struct error err;
	struct storing_outcome outcome;
	int64_t version = 0;
	int r = problem_put(exchange->api->blobs, &upload, &version, &outcome, &err);
	if (r == -E2BIG) {
		exchange_fail(exchange, API_TOO_LARGE, "%s", err.message);
	} else if (r < 0) {
		fail_blobs_away(exchange, r, &err);
	} else if (outcome.refused) {
		fail_storing(exchange, &outcome, upload.missing);
	} else {
		auto_json cJSON *json = cJSON_CreateObject();
		json_add_text(json, "name", name);
		json_add_int(json, "version", version);
		warnings_add_to_json(json, warnings);
		exchange_reply_json(exchange, json);
		if (outcome.kind == STORING_CREATED)
			exchange->status = 201;
	}
}

void handle_problem_put(struct exchange *exchange)
{
	if (!exchange_require_blob_store(exchange))
		return;
	auto_caller_store struct caller_store caller;
	caller_store_open(&caller, exchange);
	auto_buf struct buf document = { 0 };
	auto_strv struct strv warnings = { 0 };
	struct error err;
	int r = problem_check_name(exchange->path_value, &err);
	if (r == 0)
		r = problem_prepare(exchange->body, &caller.rules, &document, &warnings, &err);
	if (r < 0)
		caller_store_fail(&caller, r, &err);
	else
		store_problem(exchange, &caller, buf_slice(&document), (size_t)r, &warnings);
}

void handle_problem_list(struct exchange *exchange)
{
	if (!exchange_require_turn(exchange))
		return;
	struct error err;
	auto_free char *named = NULL;
	int r = read_tenant(exchange, &named, &err);
	if (r < 0) {
		fail_query(exchange, r, &err);
		return;
	}
	const char *tenant = named ? named : exchange->caller.tenant;
	auto_free struct problem_summary *problems = NULL;
	size_t count = 0;
	if (problem_list(exchange->api->store, tenant, &problems, &count, &err) < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
		return;
	}
	auto_json cJSON *json = cJSON_CreateArray();
	for (size_t i = 0; i < count; i++)
		add_listed(json_append_object(json), &problems[i]);
	exchange_reply_json(exchange, json);
}

void handle_problem(struct exchange *exchange)
{
	if (!exchange_require_turn(exchange))
		return;
	struct error err;
	auto_free char *name = slice_dup(exchange->path_value);
	auto_stored_problem struct stored_problem problem = { 0 };
	auto_json cJSON *json = NULL;
	int r = problem_get(exchange->api->store, exchange->caller.tenant, name, 0, &problem, &err);
	if (r == 0)
		r = problem_to_json(problem.document, &json, &err);
	if (r < 0) {
		fail_lookup(exchange, r, &err);
		return;
	}
	add_summary(json, &problem.summary);
	exchange_reply_json(exchange, json);
}

void handle_problem_delete(struct exchange *exchange)
{
	if (!exchange_require_turn(exchange))
		return;
	struct error err;
	auto_free char *name = slice_dup(exchange->path_value);
	int r = problem_delete(exchange->api->store, exchange->caller.tenant, name, &err);
	if (r < 0)
		fail_lookup(exchange, r, &err);
	else
		exchange_reply(exchange, 204, NULL);
}
