/*
 * POST /submit: turns the request into a spec, checks the caller's rate, then offers the job to the
 * queue.
 */
#include <inttypes.h>
#include <string.h>

#include "api/cee/blob_errors.h"
#include "api/cee/caller_store.h"
#include "api/cee/handlers.h"
#include "api/cee/record_json.h"
#include "api/cee/request.h"
#include "base/log.h"
#include "http/address.h"
#include "http/handover.h"
#include "http/query.h"
#include "job/program_entry.h"
#include "store/accounts/ratelimit.h"
#include "store/queue/accept.h"
#include "store/queue/metrics.h"

#define MAX_IDEMPOTENCY_KEY_BYTES 255
#define MAX_PROBLEM_READS 5

int check_json_body(const struct exchange *exchange, struct error *err)
{
	int64_t max_bytes = exchange->api->settings->max_request_bytes;
	if (exchange->body.len > (size_t)max_bytes)
		return error_set(err, E2BIG,
				 "the body is larger than %" PRId64 " bytes (MAX_REQUEST_BYTES)",
				 max_bytes);
	struct slice encoding = exchange_param(exchange, "HTTP_CONTENT_ENCODING");
	if (slice_is_nocase(encoding, "gzip") || slice_is_nocase(encoding, "deflate") ||
	    slice_is_nocase(encoding, "br") || slice_is_nocase(encoding, "zstd"))
		return error_set(err, EINVAL,
				 "Content-Encoding is %.*s; send the body uncompressed",
				 SLICE_ARGS(encoding));
	return 0;
}

struct request_rules rules_for_caller(const struct exchange *exchange)
{
	const struct tenant_limits *limits = &exchange->caller.limits;
	return (struct request_rules){ exchange->api->settings, exchange->api->languages,
				       limits->max_timeout_ms, limits->max_memory_mb };
}

static int check_envelope(const struct exchange *exchange, bool *wait, struct error *err)
{
	int r = query_bool(exchange->query, "wait", wait, err);
	if (r == 0)
		r = check_json_body(exchange, err);
	if (r == 0 &&
	    exchange_param(exchange, "HTTP_IDEMPOTENCY_KEY").len > MAX_IDEMPOTENCY_KEY_BYTES)
		return error_set(err, EINVAL, "Idempotency-Key is longer than %d bytes",
				 MAX_IDEMPOTENCY_KEY_BYTES);
	return r;
}

/* A tenant has one allowance wherever it calls from. Anyone else has that of their address. */
static bool admit_rate(struct exchange *exchange)
{
	const struct caller *caller = &exchange->caller;
	int64_t limit = caller->limits.rate_limit_rpm ? caller->limits.rate_limit_rpm
						      : exchange->api->settings->rate_limit_rpm;
	if (!limit)
		return true;
	const char *kind = caller->is_operator ? "address" : "tenant";
	auto_buf struct buf subject = { 0 };
	buf_printf(&subject, "%s:", kind);
	if (caller->is_operator)
		address_print_client(&subject, exchange_param(exchange, "REMOTE_ADDR"));
	else
		buf_add_text(&subject, caller->tenant);

	struct error err;
	struct allowance allowance;
	if (ratelimit_take(exchange->api->store, buf_text(&subject), limit, &allowance, &err) < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
		return false;
	}
	exchange_header(exchange, "RateLimit-Limit: %" PRId64, limit);
	exchange_header(exchange, "RateLimit-Remaining: %" PRId64, allowance.remaining);
	exchange_header(exchange, "RateLimit-Reset: %" PRId64, allowance.reset_seconds);
	if (allowance.granted)
		return true;
	store_count_refusals(exchange->api->store, "rate_limit", 1);
	exchange->retry_after_seconds = allowance.reset_seconds;
	exchange_fail(
		exchange, API_RATE_LIMITED,
		"this %s may submit %" PRId64 " jobs a minute (%s); try again in %" PRId64 " s",
		kind, limit, caller->limits.rate_limit_rpm ? "rate_limit_rpm" : "RATE_LIMIT_RPM",
		allowance.reset_seconds);
	return false;
}

static void refuse(struct exchange *exchange, const struct admission *admission,
		   const struct language *language)
{
	static const enum api_error errors[] = {
		[ADMISSION_CONFLICT] = API_IDEMPOTENCY_CONFLICT,
		[ADMISSION_NO_WORKER] = API_LANGUAGE_UNAVAILABLE,
		[ADMISSION_NO_CHECKER_WORKER] = API_LANGUAGE_UNAVAILABLE,
		[ADMISSION_TOO_MUCH_MEMORY] = API_BAD_REQUEST,
		[ADMISSION_QUOTA_QUEUED] = API_QUOTA_EXCEEDED,
		[ADMISSION_QUOTA_CPU] = API_QUOTA_EXCEEDED,
		[ADMISSION_QUOTA_STORED] = API_QUOTA_EXCEEDED,
		[ADMISSION_QUEUE_FULL] = API_QUEUE_FULL,
		[ADMISSION_STORAGE_FULL] = API_STORAGE_FULL,
		[ADMISSION_DISK_FULL] = API_STORAGE_FULL,
		[ADMISSION_NO_REPLICAS] = API_NO_REPLICAS,
		[ADMISSION_BLOB_STORE_UNSEEN] = API_BLOB_STORE_UNAVAILABLE,
		[ADMISSION_PROBLEM_CHANGED] = API_STORE_UNAVAILABLE,
	};
	exchange->retry_after_seconds = admission->retry_after_seconds;
	if (admission->kind == ADMISSION_NO_WORKER)
		exchange_fail(exchange, errors[admission->kind],
			      "%s %s, which needs the image %s; the operator can run `cee images "
			      "build %s` on a worker",
			      admission->message, language->id, language->image, language->id);
	else
		exchange_fail(exchange, errors[admission->kind], "%s", admission->message);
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
	auto_buf struct buf accepted = { 0 };
	json_print(&accepted, json);
	buf_add_byte(&accepted, '\n');
	if (wait) {
		struct handover handover = { .accepted = accepted.data };
		memcpy(handover.id, admission->id, sizeof(handover.id));
		handover_send(exchange, &handover);
	} else {
		buf_add_slice(&exchange->content, buf_slice(&accepted));
		exchange_reply(exchange, 202, JSON_TYPE);
	}
}

/* False, with no answer, if the job's problem changed after it was read and this may be repeated.
 */
static bool try_submission(struct exchange *exchange, int attempt)
{
	auto_caller_store struct caller_store caller;
	caller_store_open(&caller, exchange);
	auto_spec struct job_spec spec = { 0 };
	auto_strv struct strv warnings = { 0 };
	struct error err;
	bool wait = false;
	int r = check_envelope(exchange, &wait, &err);
	if (r == 0)
		r = request_to_spec(exchange->body, &caller.rules, &spec, &warnings, &err);
	if (r < 0)
		caller_store_fail(&caller, r, &err);
	if (r < 0 || (attempt == 1 && !admit_rate(exchange)))
		return true;

	const struct language *language =
		languages_find(exchange->api->languages, slice_of(spec.language));
	const struct submission submission = {
		.tenant = exchange->caller.tenant,
		.spec = &spec,
		.compile_memory_mb =
			*program_compile_command(&spec, language) ? language->compile_memory_mb : 0,
		.request = exchange->body,
		.warnings = &warnings,
		.idempotency_key = exchange_param(exchange, "HTTP_IDEMPOTENCY_KEY"),
		.digests = &caller.store.named,
		.blobs = exchange->api->blobs,
		.problem_name = spec.problem.name,
		.problem_version = spec.problem.version,
		.missing = &caller.store.missing,
	};
	struct admission admission;
	r = store_accept(exchange->api->store, &submission, &admission, &err);
	if (r < 0) {
		fail_blobs_away(exchange, r, &err);
	} else if (admission.kind == ADMISSION_ACCEPTED || admission.kind == ADMISSION_REPEATED) {
		log_set_job(admission.id);
		log_debug("accepted a %s job of tenant %s", spec.language, submission.tenant);
		confirm(exchange, &admission, &warnings, wait);
	} else if (admission.kind == ADMISSION_MISSING_BLOBS) {
		fail_missing_blobs(exchange, admission.message, submission.missing);
	} else if (admission.kind == ADMISSION_PROBLEM_CHANGED && attempt < MAX_PROBLEM_READS) {
		return false;
	} else {
		refuse(exchange, &admission, language);
	}
	return true;
}

void handle_submit(struct exchange *exchange)
{
	for (int attempt = 1; !try_submission(exchange, attempt); attempt++)
		;
}
