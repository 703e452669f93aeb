#include "api/admission.h"

#include <inttypes.h>
#include <string.h>

#include "api/blob_errors.h"
#include "base/log.h"
#include "http/address.h"
#include "job/program/program_commands.h"
#include "store/accounts/ratelimit.h"
#include "store/queue/metrics.h"

struct request_rules rules_for_caller(const struct exchange *exchange)
{
	const struct tenant_limits *limits = &exchange->caller.limits;
	return (struct request_rules){ exchange->api->settings, exchange->api->languages,
				       limits->max_timeout_ms, limits->max_memory_mb };
}

static const char *rate_holder(const struct caller *caller)
{
	return caller->is_operator ? "address" : "tenant";
}

int64_t default_rate_limit(const struct exchange *exchange)
{
	const struct settings *settings = exchange->api->settings;
	bool applies = !exchange->caller.api_is_open || settings->rate_limit_open_api;
	return applies ? settings->rate_limit_rpm : 0;
}

/* A tenant has one allowance wherever it calls from. Anyone else has that of their address. */
static struct rate rate_for_caller(const struct exchange *exchange, struct buf *subject)
{
	const struct caller *caller = &exchange->caller;
	int64_t limit = caller->limits.rate_limit_rpm ? caller->limits.rate_limit_rpm
						      : default_rate_limit(exchange);
	if (!limit)
		return (struct rate){ 0 };
	buf_printf(subject, "%s:", rate_holder(caller));
	if (caller->is_operator)
		address_print_client(subject, exchange_param(exchange, "REMOTE_ADDR"));
	else
		buf_add_text(subject, caller->tenant);
	return (struct rate){ buf_text(subject), limit };
}

static void show_allowance(struct exchange *exchange, int64_t limit,
			   const struct allowance *allowance)
{
	exchange_header(exchange, "RateLimit-Limit: %" PRId64, limit);
	exchange_header(exchange, "RateLimit-Remaining: %" PRId64, allowance->remaining);
	exchange_header(exchange, "RateLimit-Reset: %" PRId64, allowance->reset_seconds);
}

static void refuse_rate(struct exchange *exchange, int64_t reset_seconds)
{
	const struct caller *caller = &exchange->caller;
	int64_t own_limit = caller->limits.rate_limit_rpm;
	exchange->retry_after_seconds = reset_seconds;
	exchange_fail(exchange, API_RATE_LIMITED,
		      "this %s may submit %" PRId64 " jobs a minute (%s); try again in %" PRId64
		      " s",
		      rate_holder(caller),
		      own_limit ? own_limit : exchange->api->settings->rate_limit_rpm,
		      own_limit ? "rate_limit_rpm" : "RATE_LIMIT_RPM", reset_seconds);
}

bool admit_rate(struct exchange *exchange)
{
	auto_buf struct buf subject = { 0 };
	struct rate rate = rate_for_caller(exchange, &subject);
	if (!rate.limit)
		return true;
	struct error err;
	struct allowance allowance;
	if (ratelimit_take(exchange->api->store, rate.subject, rate.limit, &allowance, &err) < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
		return false;
	}
	show_allowance(exchange, rate.limit, &allowance);
	if (!allowance.granted) {
		store_count_refusals(exchange->api->store, "rate_limit", 1);
		refuse_rate(exchange, allowance.reset_seconds);
	}
	return allowance.granted;
}

static const struct language *language_of(const struct exchange *exchange,
					  const struct job_spec *spec)
{
	return languages_find(exchange->api->languages, slice_of(spec->language));
}

static void complete_submission(const struct exchange *exchange, struct submission *submission)
{
	const struct language *language = language_of(exchange, submission->spec);
	submission->tenant = exchange->caller.tenant;
	submission->api = exchange->served->front_end->name;
	submission->blobs = exchange->api->blobs;
	if (*program_compile_command(submission->spec, language))
		submission->compile_memory_mb = language->compile_memory_mb;
}

bool offer_job(struct exchange *exchange, struct submission submission, struct admission *out)
{
	complete_submission(exchange, &submission);
	struct error err;
	int r = store_accept(exchange->api->store, &submission, out, &err);
	if (r < 0) {
		fail_blobs_away(exchange, r, &err);
	} else if (!out->cause) {
		log_set_job(out->id);
		log_debug("accepted a %s job of tenant %s", submission.spec->language,
			  submission.tenant);
	}
	return r == 0;
}

void refuse_admission(struct exchange *exchange, const struct admission *admission,
		      const struct job_spec *spec)
{
	refuse_admission_of(exchange, admission, language_of(exchange, spec));
}

void refuse_admission_of(struct exchange *exchange, const struct admission *admission,
			 const struct language *language)
{
	static const enum api_error errors[] = {
		[ADMISSION_CONFLICT] = API_IDEMPOTENCY_CONFLICT,
		[ADMISSION_NO_WORKER] = API_LANGUAGE_UNAVAILABLE,
		[ADMISSION_NO_CHECKER_WORKER] = API_LANGUAGE_UNAVAILABLE,
		[ADMISSION_MISSING_BLOBS] = API_MISSING_BLOBS,
		[ADMISSION_TOO_MUCH_MEMORY] = API_BAD_REQUEST,
		[ADMISSION_NO_CALLBACK_SECRET] = API_BAD_REQUEST,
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
	if (admission->kind == ADMISSION_RATE_LIMIT)
		refuse_rate(exchange, admission->retry_after_seconds);
	else if (admission->kind == ADMISSION_NO_WORKER)
		exchange_fail(exchange, errors[admission->kind],
			      "%s %s, which needs the image %s; the operator can run `cee images "
			      "build %s` on a worker",
			      admission->message, language->id, language->image, language->id);
	else
		exchange_fail(exchange, errors[admission->kind], "%s", admission->message);
}

bool submit_as(struct exchange *exchange, struct submission submission, char id[JOB_ID_SIZE])
{
	struct admission admission;
	if (!admit_rate(exchange) || !offer_job(exchange, submission, &admission))
		return false;
	if (admission.cause)
		refuse_admission(exchange, &admission, submission.spec);
	else
		memcpy(id, admission.id, JOB_ID_SIZE);
	return !admission.cause;
}

bool submit_job(struct exchange *exchange, const struct job_spec *spec, struct slice request,
		char id[JOB_ID_SIZE])
{
	auto_strv struct strv digests = { 0 };
	spec_list_blobs(spec, &digests);
	return submit_as(
		exchange,
		(struct submission){ .spec = spec, .request = request, .digests = &digests }, id);
}

struct batch batch_for_caller(const struct exchange *exchange)
{
	return (struct batch){ .store = exchange->api->store, .tenant = exchange->caller.tenant };
}

int add_to_batch(const struct exchange *exchange, struct batch *batch, struct submission submission,
		 struct error *err)
{
	complete_submission(exchange, &submission);
	return batch_add(batch, &submission, err);
}

bool offer_batch(struct exchange *exchange, struct batch *batch)
{
	auto_buf struct buf subject = { 0 };
	batch->rate = rate_for_caller(exchange, &subject);
	struct error err;
	int r = store_accept_batch(batch, &err);
	batch->rate.subject = NULL;
	if (r < 0)
		fail_blobs_away(exchange, r, &err);
	else if (batch->rate.limit)
		show_allowance(exchange, batch->rate.limit, &batch->allowance);
	return r == 0;
}
