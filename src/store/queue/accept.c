#include "store/queue/accept.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/digest.h"
#include "job/result/record.h"
#include "job/spec_format.h"
#include "store/scripts.h"

#define LARGE_REQUEST_BYTES (16 * KIB)

/* A refusal's message is `before`, the limit if there is an `after`, and `after`. */
static const struct {
	const char *cause;
	const char *before;
	const char *after;
} admissions[] = {
	[ADMISSION_ACCEPTED] = { "accepted", NULL, NULL },
	[ADMISSION_REPEATED] = { "repeated", NULL, NULL },
	[ADMISSION_SKIPPED] = { "skipped", NULL, NULL },
	[ADMISSION_CONFLICT] = { "idempotency_conflict",
				 "Idempotency-Key was already used with a different request",
				 NULL },
	[ADMISSION_NO_WORKER] = { "language_unavailable", "no worker has announced the language",
				  NULL },
	[ADMISSION_NO_CHECKER_WORKER] = { "checker_language_unavailable",
					  "no worker has announced the checker's language", NULL },
	[ADMISSION_MISSING_BLOBS] = { "missing_blobs",
				      "the job names blobs that are not held; upload them first",
				      NULL },
	[ADMISSION_PROBLEM_CHANGED] = { "problem_changed",
					"the problem was replaced or deleted while the job was "
					"being submitted",
					NULL },
	[ADMISSION_BLOB_STORE_UNSEEN] = { "blob_store_unseen",
					  "no worker can see the store that holds the job's blobs; "
					  "the operator must give the API and the workers the same "
					  "BLOB_URL",
					  NULL },
	[ADMISSION_TOO_MUCH_MEMORY] = { "too_much_memory",
					"the memory limit fits no worker: the most that one can "
					"give a job is ",
					" MB (WORKER_MEMORY_MB)" },
	[ADMISSION_NO_CALLBACK_SECRET] = { "no_callback_secret",
					   "there is no secret to sign the callback with; the "
					   "operator can set CALLBACK_SECRET, or run `cee keys "
					   "secret` for this tenant",
					   NULL },
	[ADMISSION_RATE_LIMIT] = { "rate_limit", "the rate limit is ", " jobs a minute" },
	[ADMISSION_QUOTA_QUEUED] = { "quota_queued", "the quota of waiting jobs (max_queued) is ",
				     ", and is used up; it resets as soon as one of them starts" },
	[ADMISSION_QUOTA_CPU] = { "quota_cpu", "the daily CPU quota (cpu_seconds_per_day) is ",
				  " s, and is used up; it resets at 00:00 UTC" },
	[ADMISSION_QUOTA_STORED] = { "quota_stored", "the quota of stored data (max_stored_mb) is ",
				     " MB, and this job does not fit; room is freed as jobs "
				     "expire" },
	[ADMISSION_QUEUE_FULL] = { "queue_full", "the queue is full: MAX_QUEUE_DEPTH is ", "" },
	[ADMISSION_STORAGE_FULL] = { "storage_full", "job storage is full: MAX_STORED_MB is ", "" },
	[ADMISSION_DISK_FULL] = { "disk_full", "Redis's disk is nearly full: MIN_FREE_DISK_MB is ",
				  "" },
	[ADMISSION_NO_REPLICAS] = { "no_replicas",
				    "too few Redis replicas confirmed the job: REDIS_MIN_REPLICAS "
				    "is ",
				    "" },
};

static void refuse(struct admission *out, enum admission_kind kind, int64_t limit, int64_t seconds)
{
	*out = (struct admission){
		.kind = kind,
		.cause = admissions[kind].cause,
		.retry_after_seconds = seconds,
	};
	if (admissions[kind].after)
		snprintf(out->message, sizeof(out->message), "%s%" PRId64 "%s",
			 admissions[kind].before, limit, admissions[kind].after);
	else
		snprintf(out->message, sizeof(out->message), "%s", admissions[kind].before);
}

/* What a refusal is about: the checker's language, or the digests of the missing blobs. */
static void read_subject(const redisReply *subject, struct strv *missing, struct admission *out)
{
	size_t len = strlen(out->message);
	if (out->kind == ADMISSION_NO_CHECKER_WORKER)
		snprintf(out->message + len, sizeof(out->message) - len,
			 " %s; the operator can run `cee images build %s` on a worker",
			 reply_text(subject), reply_text(subject));
	reply_strings(subject, missing);
}

static int read_admission(const redisReply *reply, struct strv *missing, struct admission *out,
			  struct error *err)
{
	const char *name = reply_text(reply_at(reply, 0));
	for (size_t i = 0; i < ARRAY_SIZE(admissions); i++) {
		if (strcmp(name, admissions[i].cause) != 0)
			continue;
		enum admission_kind kind = (enum admission_kind)i;
		if (admissions[kind].before) {
			refuse(out, kind, reply_int(reply_at(reply, 1)),
			       reply_int(reply_at(reply, 2)));
			read_subject(reply_at(reply, 3), missing, out);
			return 0;
		}
		*out = (struct admission){ .kind = kind };
		snprintf(out->id, sizeof(out->id), "%s", reply_text(reply_at(reply, 1)));
		snprintf(out->status, sizeof(out->status), "%s", reply_text(reply_at(reply, 2)));
		return 0;
	}
	return error_set(err, EPROTO, "Redis gave an unknown admission");
}

static void add_idempotency(struct store_args *args, const char *tenant, struct slice key,
			    struct slice request)
{
	if (key.len == 0) {
		store_arg(args, "");
		store_arg(args, "");
		return;
	}
	auto_buf struct buf scoped = { 0 };
	buf_add(&scoped, tenant, strlen(tenant) + 1);
	buf_add_slice(&scoped, key);
	store_arg(args, digest_hex(buf_slice(&scoped)).text);
	store_arg(args, digest_hex(request).text);
}

static void confirm_replicas(struct batch *batch)
{
	int64_t replicas = store_settings(batch->store)->redis_min_replicas;
	if (replicas == 0)
		return;
	auto_args struct store_args args = script_args(batch->store);
	bool has_jobs = false;
	for (size_t i = 0; i < batch->count; i++) {
		const struct admission *admission = &batch->admissions[i];
		if (!*admission->id)
			continue;
		has_jobs = true;
		/* A repeat's job is never withdrawn: an earlier try may have had its 202. */
		store_arg(&args, admission->kind == ADMISSION_ACCEPTED ? admission->id : "");
	}
	if (!has_jobs || store_replicated(batch->store))
		return;
	/* If this fails too, the jobs may run; the answer is a refusal either way. */
	(void)store_run(batch->store, &script_withdraw, &args, NULL, NULL);
	for (size_t i = 0; i < batch->count; i++)
		if (*batch->admissions[i].id)
			refuse(&batch->admissions[i], ADMISSION_NO_REPLICAS, replicas,
			       STORE_REPLICA_WAIT_MS / 1000);
}

/*
 * A spec is mostly a second copy of its request. A worker can read a request that needs no feature
 * in its place, as it must for the first release's jobs, so a large one is stored only once.
 */
static bool stores_spec(const struct submission *submission)
{
	bool needs_feature = submission->spec->features.count || submission->problem_name ||
			     submission->retry_of ||
			     (submission->digests && submission->digests->count);
	return !submission->request_only &&
	       (needs_feature || submission->request.len < LARGE_REQUEST_BYTES);
}

static void add_callback(struct store_args *args, const struct job_callback *callback,
			 const struct settings *settings)
{
	const struct callback_form *form = callback->form;
	store_arg(args, callback->url);
	store_arg(args, callback->receiver);
	store_arg(args, form ? form->name : NULL);
	store_arg_int(args, form && form->is_signed && !settings->callback_secret.count);
}

/* What read_offer() in accept.lua reads. */
static int add_job(struct store_args *args, const struct submission *submission,
		   const struct settings *settings, struct error *err)
{
	const struct job_spec *spec = submission->spec;
	auto_free char *features = strv_join(&spec->features, ",");
	auto_buf struct buf warnings = { 0 };
	warnings_encode(&warnings, submission->warnings);
	auto_buf struct buf encoded = { 0 };
	if (stores_spec(submission))
		spec_encode(&encoded, spec);

	store_arg(args, submission->tenant);
	store_arg(args, spec->language);
	store_arg(args, features);
	/* Jobs that take live input have half of a worker's memory. */
	store_arg_int(args, spec_largest_memory_mb(spec) * (spec->stdin_open ? 2 : 1));
	store_arg_int(args, MAX(spec_largest_memory_mb(spec), submission->compile_memory_mb));
	store_arg_int(args, spec->limits.wall_ms);
	store_arg_int(args, spec->limits.memory_mb);
	store_arg_int(args, spec->live);
	store_arg_slice(args, buf_slice(&warnings));
	store_arg_slice(args, buf_slice(&encoded));
	store_arg_slice(args, submission->request);
	int r = blobs_add_pin_args(submission->blobs, submission->digests, args, err);
	store_arg(args, submission->problem_name);
	store_arg_int(args, submission->problem_version);
	store_arg(args, submission->retry_of);
	store_arg(args, submission->api);
	add_callback(args, &spec->callback, settings);
	return r;
}

void batch_free(struct batch *batch)
{
	store_args_free(&batch->jobs);
	for (size_t i = 0; batch->missing && i < batch->count; i++)
		strv_free(&batch->missing[i]);
	free(TAKE_PTR(batch->missing));
	free(TAKE_PTR(batch->admissions));
}

static int check_room(const struct batch *batch, size_t digest_count, struct error *err)
{
	int64_t max_bytes = 2 * store_settings(batch->store)->max_request_bytes;
	if (batch->count == BATCH_MAX_JOBS)
		return error_set(err, ENOBUFS, "a batch has at most %d jobs", BATCH_MAX_JOBS);
	if (batch->jobs.encoded.len > (size_t)max_bytes)
		return error_set(err, ENOBUFS,
				 "the jobs of a batch may take %" PRId64
				 " bytes as they are stored (twice MAX_REQUEST_BYTES)",
				 max_bytes);
	if (digest_count > BLOBS_MAX_NAMED)
		return error_set(err, ENOBUFS, "the jobs of a batch may name %d blobs in all",
				 BLOBS_MAX_NAMED);
	return 0;
}

int batch_add(struct batch *batch, const struct submission *submission, struct error *err)
{
	struct store_args *args = &batch->jobs;
	size_t bytes_before = args->encoded.len, count_before = args->count;
	size_t digest_count =
		batch->digest_count + (submission->digests ? submission->digests->count : 0);
	char id[JOB_ID_SIZE];
	job_id_generate(id);
	store_arg(args, id);
	add_idempotency(args, submission->tenant, submission->idempotency_key, submission->request);
	int r = add_job(args, submission, store_settings(batch->store), err);
	if (r == 0 && batch->has_job)
		r = check_room(batch, digest_count, err);
	if (r < 0) {
		buf_truncate(&args->encoded, bytes_before);
		args->count = count_before;
		return r;
	}
	batch->has_job = true;
	batch->digest_count = digest_count;
	batch->count++;
	return 0;
}

void batch_skip(struct batch *batch, struct slice idempotency_key, struct slice request)
{
	store_arg(&batch->jobs, "");
	add_idempotency(&batch->jobs, batch->tenant, idempotency_key, request);
	batch->count++;
}

int store_accept_batch(struct batch *batch, struct error *err)
{
	auto_args struct store_args args = script_args(batch->store);
	store_arg_int(&args, store_settings(batch->store)->max_queue_depth);
	store_arg_int(&args, store_settings(batch->store)->redis_min_replicas);
	add_idempotency(&args, batch->tenant, batch->idempotency_key, batch->body);
	store_arg(&args, batch->rate.subject);
	store_arg_int(&args, batch->rate.limit);
	store_args_prepend(&batch->jobs, &args);

	auto_reply redisReply *reply = NULL;
	int r = store_run(batch->store, &script_accept, &batch->jobs, &reply, err);
	store_args_free(&batch->jobs);
	if (r < 0)
		return r;
	batch->allowance = (struct allowance){
		.granted = true,
		.remaining = reply_int(reply_at(reply_at(reply, 0), 0)),
		.reset_seconds = reply_int(reply_at(reply_at(reply, 0), 1)),
	};
	batch->admissions = xcalloc(batch->count, sizeof(*batch->admissions));
	batch->missing = xcalloc(batch->count, sizeof(*batch->missing));
	for (size_t i = 0; i < batch->count && r == 0; i++) {
		r = read_admission(reply_at(reply_at(reply, 1), i), &batch->missing[i],
				   &batch->admissions[i], err);
		batch->allowance.granted &= batch->admissions[i].kind != ADMISSION_RATE_LIMIT;
	}
	if (r == 0)
		confirm_replicas(batch);
	return r;
}

int store_accept(struct store *store, const struct submission *submission, struct admission *out,
		 struct error *err)
{
	auto_batch struct batch batch = { .store = store };
	int r = batch_add(&batch, submission, err);
	if (r == 0)
		r = store_accept_batch(&batch, err);
	if (r < 0)
		return r;
	*out = batch.admissions[0];
	if (submission->missing)
		strv_add_all(submission->missing, &batch.missing[0]);
	return 0;
}
