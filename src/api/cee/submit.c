/*
 * POST /submit: turns the request into a spec, checks the caller's rate, then offers the job to the
 * queue.
 */
#include "api/admission.h"
#include "api/blob_errors.h"
#include "api/cee/caller_store.h"
#include "api/cee/handlers.h"
#include "api/cee/record_json.h"
#include "api/cee/request/batch_request.h"
#include "api/cee/request/request.h"
#include "http/handover.h"
#include "http/query.h"

#define MAX_PROBLEM_READS 5

int check_submit_envelope(const struct exchange *exchange, bool *wait, struct error *err)
{
	int r = query_bool(exchange->query, "wait", wait, err);
	if (r == 0 &&
	    exchange_param(exchange, "HTTP_IDEMPOTENCY_KEY").len > MAX_IDEMPOTENCY_KEY_BYTES)
		return error_set(err, EINVAL, "Idempotency-Key is longer than %d bytes",
				 MAX_IDEMPOTENCY_KEY_BYTES);
	return r;
}

static void confirm(struct exchange *exchange, const struct admission *admission,
		    const struct strv *warnings, bool wait)
{
	exchange_header(exchange, "Location: %.*s/jobs/%s",
			SLICE_ARGS(exchange_param(exchange, "CEE_PREFIX")), admission->id);
	if (admission->kind == ADMISSION_REPEATED)
		exchange_header(exchange, "Idempotency-Replayed: true");

	auto_json cJSON *json = cJSON_CreateObject();
	json_add_text(json, "id", admission->id);
	json_add_text(json, "status", admission->status);
	warnings_add_to_json(json, warnings);
	struct buf *accepted = wait ? &exchange->context : &exchange->content;
	json_print(accepted, json);
	buf_add_byte(accepted, '\n');
	if (wait)
		handover_wait(exchange, admission->id, false);
	else
		exchange_reply(exchange, 202, JSON_TYPE);
}

/* False, with no answer, if the job's problem changed after it was read: try again. */
static bool try_submission(struct exchange *exchange, int attempt)
{
	auto_caller_store struct caller_store caller;
	caller_store_open(&caller, exchange);
	auto_spec struct job_spec spec = { 0 };
	auto_strv struct strv warnings = { 0 };
	struct error err;
	bool wait = false;
	int r = check_submit_envelope(exchange, &wait, &err);
	if (r == 0)
		r = request_to_spec(exchange->body, &caller.rules, &spec, &warnings, &err);
	if (r < 0)
		caller_store_fail(&caller, r, &err);
	if (r < 0 || (attempt == 1 && !admit_rate(exchange)))
		return true;

	struct submission submission =
		caller_store_submission(&caller, &spec, exchange->body, &warnings);
	submission.idempotency_key = exchange_param(exchange, "HTTP_IDEMPOTENCY_KEY");
	struct admission admission;
	if (!offer_job(exchange, submission, &admission))
		return true;
	if (admission.kind == ADMISSION_ACCEPTED || admission.kind == ADMISSION_REPEATED) {
		confirm(exchange, &admission, &warnings, wait);
	} else if (admission.kind == ADMISSION_MISSING_BLOBS) {
		fail_missing_blobs(exchange, admission.message, submission.missing);
	} else if (admission.kind == ADMISSION_PROBLEM_CHANGED && attempt < MAX_PROBLEM_READS) {
		return false;
	} else {
		refuse_admission(exchange, &admission, &spec);
	}
	return true;
}

void handle_submit(struct exchange *exchange)
{
	for (int attempt = 1; !try_submission(exchange, attempt); attempt++)
		;
}
