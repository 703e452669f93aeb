/*
 * POST /submit/batch: reads each job as POST /submit would, and offers all of them to the queue at
 * once. A job's refusal is the answer that /submit would have given, moved into the job's place.
 */
#include <sys/param.h>

#include "api/admission.h"
#include "api/blob_errors.h"
#include "api/cee/caller_store.h"
#include "api/cee/handlers.h"
#include "api/cee/record_json.h"
#include "api/cee/request/batch_request.h"
#include "api/cee/request/request.h"
#include "base/clock.h"

/* A batch with more jobs, or with more bytes for Redis or for its answer, waits for a turn. */
#define SMALL_BATCH_JOBS 100
#define SMALL_BATCH_BYTES (3 * LARGE_BYTES)
/* Archives, blobs and problems can make small requests slow to read. */
#define READING_MS 2000

struct batch_entry {
	/* Its error, or its warnings. */
	cJSON *answer;
	/* NULL if it was refused before it was offered. */
	const struct language *language;
};

struct intake {
	struct exchange *exchange;
	struct batch_request request;
	struct caller_store caller;
	struct batch batch;
	struct batch_entry entries[BATCH_MAX_JOBS];
	size_t answer_bytes;
	/* The length of the headers that belong to no one job. */
	size_t header_bytes;
	/* Why no more jobs are read, or empty. */
	struct error full;
};

static void intake_free(struct intake *intake)
{
	for (size_t i = 0; i < BATCH_MAX_JOBS; i++)
		json_free(&intake->entries[i].answer);
	batch_free(&intake->batch);
	caller_store_close(&intake->caller);
	batch_request_free(&intake->request);
}

/* Takes the error that the exchange was left with, as if it had never been answered. */
static void move_error(struct intake *intake, struct batch_entry *entry)
{
	struct exchange *exchange = intake->exchange;
	json_free(&entry->answer);
	json_parse_large(buf_slice(&exchange->content), &entry->answer, NULL);
	json_add_int(entry->answer, "http_status", exchange->status);
	if (exchange->status == 429 || exchange->status == 503)
		json_add_int(entry->answer, "retry_after", MAX(exchange->retry_after_seconds, 1));
	intake->answer_bytes += exchange->content.len;
	buf_truncate(&exchange->content, 0);
	buf_truncate(&exchange->headers, intake->header_bytes);
	exchange->status = 0;
	exchange->retry_after_seconds = 0;
}

/* Adds the job to the batch, or leaves its refusal in the exchange, or asks for a turn. */
static void add_job(struct intake *intake, struct batch_entry *entry, struct slice request,
		    struct slice key)
{
	struct caller_store *caller = &intake->caller;
	caller_store_next_body(caller);
	auto_spec struct job_spec spec = { 0 };
	auto_strv struct strv warnings = { 0 };
	struct error err;
	int r = request_to_spec(request, &caller->rules, &spec, &warnings, &err);
	if (r < 0) {
		caller_store_fail(caller, r, &err);
		return;
	}
	struct submission submission = caller_store_submission(caller, &spec, request, &warnings);
	submission.idempotency_key = key;
	r = add_to_batch(intake->exchange, &intake->batch, submission, &err);
	if (r == -ENOBUFS) {
		intake->full = err;
	} else if (r < 0) {
		fail_blobs_away(intake->exchange, r, &err);
	} else {
		entry->language = languages_find(caller->rules.languages, slice_of(spec.language));
		entry->answer = cJSON_CreateObject();
		warnings_add_to_json(entry->answer, &warnings);
		for (size_t i = 0; i < warnings.count; i++)
			intake->answer_bytes += slice_of(warnings.items[i]).len;
	}
}

/* False if the whole batch has been answered, or needs a turn. */
static bool read_job(struct intake *intake, const cJSON *job)
{
	struct exchange *exchange = intake->exchange;
	struct batch_entry *entry = &intake->entries[intake->batch.count];
	auto_buf struct buf request = { 0 };
	auto_buf struct buf key = { 0 };
	struct error err;
	if (batch_request_merge(&intake->request, job, &request, &key, &err) < 0)
		exchange_fail(exchange, API_BAD_REQUEST, "%s", err.message);
	else if (key.len && intake->batch.idempotency_key.len)
		exchange_fail(exchange, API_BAD_REQUEST,
			      "idempotency_key cannot stand beside the header Idempotency-Key");
	else if (!*intake->full.message)
		add_job(intake, entry, buf_slice(&request), buf_slice(&key));
	/* A store that is away would only fail each of the other jobs too. */
	if (exchange->needs_turn || exchange->status == 503)
		return false;
	if (entry->language)
		return true;
	if (!exchange->status)
		exchange_fail(exchange, API_BATCH_FULL, "%s; send this job in another batch",
			      intake->full.message);
	move_error(intake, entry);
	batch_skip(&intake->batch, buf_slice(&key), buf_slice(&request));
	return true;
}

static bool needs_turn(struct intake *intake)
{
	bool is_large = intake->request.count > SMALL_BATCH_JOBS ||
			intake->request.merged_bytes > LARGE_BYTES ||
			intake->batch.jobs.encoded.len > SMALL_BATCH_BYTES ||
			intake->answer_bytes > LARGE_BYTES;
	if (is_large && !intake->exchange->has_turn)
		intake->exchange->needs_turn = TURN_FOR_OWN_ANSWER;
	return intake->exchange->needs_turn;
}

static bool read_jobs(struct intake *intake)
{
	int64_t deadline_ms = clock_ms() + READING_MS;
	for (const cJSON *job = intake->request.jobs->child; job; job = job->next) {
		if (needs_turn(intake) || !read_job(intake, job))
			return false;
		if (!*intake->full.message && clock_left_ms(deadline_ms) == 0)
			error_format(&intake->full, "the jobs of a batch may take %d ms to read",
				     READING_MS);
	}
	return !needs_turn(intake);
}

static void settle_job(struct intake *intake, size_t index)
{
	const struct admission *admission = &intake->batch.admissions[index];
	struct batch_entry *entry = &intake->entries[index];
	if (admission->cause) {
		if (admission->kind == ADMISSION_MISSING_BLOBS)
			fail_missing_blobs(intake->exchange, admission->message,
					   &intake->batch.missing[index]);
		else
			refuse_admission_of(intake->exchange, admission, entry->language);
		move_error(intake, entry);
	} else if (admission->kind != ADMISSION_SKIPPED) {
		auto_json cJSON *earlier = TAKE_PTR(entry->answer);
		entry->answer = cJSON_CreateObject();
		json_add_text(entry->answer, "id", admission->id);
		json_add_text(entry->answer, "status", admission->status);
		cJSON_AddItemToObject(entry->answer, "warnings",
				      cJSON_DetachItemFromObjectCaseSensitive(earlier, "warnings"));
	}
}

static void answer(struct intake *intake)
{
	struct exchange *exchange = intake->exchange;
	const struct batch *batch = &intake->batch;
	if (batch->idempotency_key.len && batch->admissions[0].kind == ADMISSION_CONFLICT) {
		refuse_admission_of(exchange, &batch->admissions[0], NULL);
		return;
	}
	intake->header_bytes = exchange->headers.len;
	auto_json cJSON *json = cJSON_CreateObject();
	cJSON *jobs = cJSON_AddArrayToObject(json, "jobs");
	bool has_repeat = false;
	for (size_t i = 0; i < batch->count; i++) {
		settle_job(intake, i);
		cJSON_AddItemToArray(jobs, TAKE_PTR(intake->entries[i].answer));
		has_repeat |= batch->admissions[i].kind == ADMISSION_REPEATED;
	}
	if (has_repeat)
		exchange_header(exchange, "Idempotency-Replayed: true");
	exchange_reply_json(exchange, json);
	exchange->status = 202;
}

void handle_submit_batch(struct exchange *exchange)
{
	CLEANUP(intake_free)
	struct intake intake = { .exchange = exchange,
				 .batch = batch_for_caller(exchange),
				 .header_bytes = exchange->headers.len };
	caller_store_open(&intake.caller, exchange);
	struct error err;
	bool wait = false;
	int r = check_submit_envelope(exchange, &wait, &err);
	if (r == 0 && wait)
		r = error_set(&err, EINVAL,
			      "a batch cannot wait; read its jobs with GET /jobs?ids=");
	if (r == 0)
		r = batch_request_parse(exchange->body,
					(size_t)exchange->api->settings->max_request_bytes,
					&intake.request, &err);
	if (r < 0) {
		caller_store_fail(&intake.caller, r, &err);
		return;
	}
	intake.batch.idempotency_key = exchange_param(exchange, "HTTP_IDEMPOTENCY_KEY");
	intake.batch.body = exchange->body;
	if (read_jobs(&intake) && offer_batch(exchange, &intake.batch))
		answer(&intake);
}
