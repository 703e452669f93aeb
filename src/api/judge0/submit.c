/* POST /submissions and /submissions/batch. */
#include <inttypes.h>
#include <string.h>

#include "api/admission.h"
#include "api/judge0/answer.h"
#include "api/judge0/body.h"
#include "api/judge0/handlers.h"
#include "api/judge0/request_spec.h"
#include "http/handover.h"

static void reply(struct exchange *exchange, int status, const cJSON *json)
{
	json_print(&exchange->content, json);
	exchange_reply(exchange, status, JSON_TYPE);
}

/* NULL if it has answered. */
static cJSON *parse_body(struct exchange *exchange)
{
	struct error err;
	cJSON *body = NULL;
	int r = judge0_parse_body(exchange_param(exchange, "CONTENT_TYPE"), exchange->body, &body,
				  &err);
	if (r == -EINVAL)
		judge0_fail_bad_body(exchange);
	else if (r < 0)
		exchange_fail_input(exchange, r, &err);
	return body;
}

/* One submission on its way to the queue. Starts zeroed. */
struct draft {
	struct judge0_request request;
	struct job_spec spec;
	struct buf stored_request;
};

static void draft_free(struct draft *draft)
{
	judge0_request_free(&draft->request);
	spec_free(&draft->spec);
	buf_free(&draft->stored_request);
}

/* False if it has asked for a turn. */
static bool make_draft(struct exchange *exchange, const struct judge0_languages *languages,
		       const cJSON *body, struct draft *out)
{
	const struct judge0_reading reading = {
		languages,
		.in_base64 = judge0_query_flag(exchange->query, "base64_encoded"),
		.is_extra = strcmp(exchange->base_path, JUDGE0_EXTRA_BASE_PATH) == 0,
	};
	judge0_request_read(body, &reading, &out->request);
	if (!judge0_is_blank(&out->request, JUDGE0_ADDITIONAL_FILES) &&
	    !exchange_require_turn(exchange))
		return false;
	const struct request_rules rules = rules_for_caller(exchange);
	judge0_request_to_spec(&out->request, &rules, &out->spec);
	if (!out->request.faults)
		judge0_request_encode(&out->stored_request, &out->request);
	return true;
}

/* The context of a waiter is its view: a letter for the encoding, and the fields as a number. */
static void wait_for(struct exchange *exchange, const char *id, struct judge0_view view)
{
	buf_printf(&exchange->context, "%s%" PRIu64, view.in_base64 ? "b" : "", view.fields);
	handover_wait(exchange, id, judge0_view_needs_request(view));
}

void judge0_answer_waiter(struct answer *out, const struct waiter *waiter)
{
	struct slice context = waiter->context;
	bool in_base64 = slice_consume(&context, "b");
	int64_t fields = JUDGE0_DEFAULT_FIELDS;
	slice_to_int(context, 0, INT64_MAX, &fields);
	const struct judge0_view view = { (uint64_t)fields, in_base64 };
	auto_json cJSON *json =
		waiter->record ? judge0_submission_to_json(waiter->record, waiter->request, view)
			       : judge0_token_to_json(waiter->job_id);
	answer_set_json(out, 201, json);
}

void judge0_handle_submit(struct exchange *exchange)
{
	struct error err;
	struct judge0_view view = { 0 };
	bool waits = judge0_query_flag(exchange->query, "wait");
	if (waits && judge0_view_read(exchange->query, &view, &err) < 0) {
		exchange_fail(exchange, API_BAD_REQUEST, "%s", err.message);
		return;
	}
	auto_json cJSON *body = parse_body(exchange);
	auto_judge0_languages struct judge0_languages languages = { &exchange->served->table };
	CLEANUP(draft_free) struct draft draft = { 0 };
	if (!body || !runnable_load(exchange, &languages.announced) ||
	    !make_draft(exchange, &languages, body, &draft))
		return;
	if (draft.request.faults) {
		reply(exchange, 422, draft.request.faults);
		return;
	}
	char id[JOB_ID_SIZE];
	if (!submit_job(exchange, &draft.spec, buf_slice(&draft.stored_request), id))
		return;
	auto_json cJSON *token = judge0_token_to_json(id);
	if (waits)
		wait_for(exchange, id, view);
	else
		reply(exchange, 201, token);
}

struct drafts {
	struct draft items[JUDGE0_MAX_BATCH];
	size_t count;
};

static void drafts_free(struct drafts *drafts)
{
	for (size_t i = 0; i < drafts->count; i++)
		draft_free(&drafts->items[i]);
}

/* False if it has answered. */
static bool offer_drafts(struct exchange *exchange, const struct drafts *drafts,
			 struct batch *batch)
{
	for (const struct draft *draft = drafts->items; draft < drafts->items + drafts->count;
	     draft++) {
		struct error err;
		const struct submission submission = { .spec = &draft->spec,
						       .request =
							       buf_slice(&draft->stored_request) };
		if (draft->request.faults) {
			batch_skip(batch, SLICE(""), SLICE(""));
		} else if (add_to_batch(exchange, batch, submission, &err) < 0) {
			exchange_fail(exchange, API_TOO_LARGE, "%s", err.message);
			return false;
		}
	}
	return offer_batch(exchange, batch);
}

static cJSON *place_to_json(const struct draft *draft, const struct admission *admission)
{
	if (draft->request.faults)
		return cJSON_Duplicate(draft->request.faults, true);
	if (!admission->cause)
		return judge0_token_to_json(admission->id);
	return judge0_error_to_json(admission->kind == ADMISSION_QUEUE_FULL ? "queue is full"
									    : admission->message);
}

static void reply_places(struct exchange *exchange, const struct drafts *drafts,
			 const struct admission *admissions)
{
	auto_json cJSON *json = cJSON_CreateArray();
	bool any_accepted = false;
	size_t refused = SIZE_MAX;
	for (size_t i = 0; i < drafts->count; i++) {
		cJSON_AddItemToArray(json, place_to_json(&drafts->items[i], &admissions[i]));
		if (admissions[i].kind == ADMISSION_ACCEPTED)
			any_accepted = true;
		else if (!drafts->items[i].request.faults)
			refused = i;
	}
	if (!any_accepted && refused != SIZE_MAX)
		refuse_admission(exchange, &admissions[refused], &drafts->items[refused].spec);
	else
		reply(exchange, any_accepted ? 201 : 422, json);
}

void judge0_handle_submit_batch(struct exchange *exchange)
{
	auto_json cJSON *body = parse_body(exchange);
	const cJSON *items = json_get(body, "submissions");
	size_t count = cJSON_IsArray(items) ? (size_t)cJSON_GetArraySize(items) : 0;
	auto_judge0_languages struct judge0_languages languages = { &exchange->served->table };
	if (!body || !judge0_admit_batch_size(exchange, count) ||
	    !runnable_load(exchange, &languages.announced))
		return;
	CLEANUP(drafts_free) struct drafts drafts = { 0 };
	for (const cJSON *item = items->child; item; item = item->next)
		if (!make_draft(exchange, &languages, item, &drafts.items[drafts.count++]))
			return;
	auto_batch struct batch batch = batch_for_caller(exchange);
	if (offer_drafts(exchange, &drafts, &batch))
		reply_places(exchange, &drafts, batch.admissions);
}
