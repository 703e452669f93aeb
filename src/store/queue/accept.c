#include "store/queue/accept.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/digest.h"
#include "job/record.h"
#include "job/spec_format.h"
#include "store/scripts.h"

#define REPLICA_WAIT_MS 2000
#define LARGE_REQUEST_BYTES (16 * KIB)

/* A refusal's message is `before`, the limit if there is an `after`, and `after`. */
static const struct {
	const char *cause;
	const char *before;
	const char *after;
} admissions[] = {
	[ADMISSION_ACCEPTED] = { "accepted", NULL, NULL },
	[ADMISSION_REPEATED] = { "repeated", NULL, NULL },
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

/* The script gives a language's id, or a list of digests. */
static void read_subject(const redisReply *subject, struct strv *missing, struct admission *out)
{
	size_t len = strlen(out->message);
	if (out->kind == ADMISSION_NO_CHECKER_WORKER)
		snprintf(out->message + len, sizeof(out->message) - len,
			 " %s; the operator can run `cee images build %s` on a worker",
			 reply_text(subject), reply_text(subject));
	if (missing)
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

static void add_idempotency(struct store_args *args, const struct submission *submission)
{
	if (submission->idempotency_key.len == 0) {
		store_arg(args, "");
		store_arg(args, "");
		return;
	}
	auto_buf struct buf scoped = { 0 };
	buf_add(&scoped, submission->tenant, strlen(submission->tenant) + 1);
	buf_add_slice(&scoped, submission->idempotency_key);
	store_arg(args, digest_hex(buf_slice(&scoped)).text);
	store_arg(args, digest_hex(submission->request).text);
}

static void confirm_replicas(struct store *store, struct admission *admission)
{
	int64_t replicas = store_settings(store)->redis_min_replicas;
	if (replicas == 0 || admission->cause || store_replicated(store, replicas, REPLICA_WAIT_MS))
		return;
	auto_args struct store_args args = script_args(store);
	/* The job behind a repeat may have had its 202. */
	store_arg(&args, admission->kind == ADMISSION_ACCEPTED ? admission->id : "");
	/* If this fails too, the job may run; the answer is a refusal either way. */
	(void)store_run(store, &script_withdraw, &args, NULL, NULL);
	refuse(admission, ADMISSION_NO_REPLICAS, replicas, REPLICA_WAIT_MS / 1000);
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

static void add_job(struct store_args *args, const struct submission *submission)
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
	store_arg_int(args, spec_largest_memory_mb(spec));
	store_arg_int(args, MAX(spec_largest_memory_mb(spec), submission->compile_memory_mb));
	store_arg_int(args, spec->limits.wall_ms);
	store_arg_int(args, spec->limits.memory_mb);
	store_arg_int(args, spec->live);
	store_arg_slice(args, buf_slice(&warnings));
	store_arg_slice(args, buf_slice(&encoded));
	store_arg_slice(args, submission->request);
}

int store_accept(struct store *store, const struct submission *submission, struct admission *out,
		 struct error *err)
{
	char id[JOB_ID_SIZE];
	job_id_generate(id);
	auto_args struct store_args args = script_args(store);
	store_arg(&args, id);
	add_job(&args, submission);
	add_idempotency(&args, submission);
	store_arg_int(&args, store_settings(store)->max_queue_depth);
	store_arg_int(&args, store_settings(store)->redis_min_replicas);
	int r = blobs_add_pin_args(submission->blobs, submission->digests, &args, err);
	if (r < 0)
		return r;
	store_arg(&args, submission->problem_name);
	store_arg_int(&args, submission->problem_version);
	store_arg(&args, submission->retry_of);

	auto_reply redisReply *reply = NULL;
	r = store_run(store, &script_accept, &args, &reply, err);
	if (r == 0)
		r = read_admission(reply, submission->missing, out, err);
	if (r == 0)
		confirm_replicas(store, out);
	return r;
}
