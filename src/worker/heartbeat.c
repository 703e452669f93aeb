/*
 * The heartbeat tells the cluster what this worker can run. Between beats it runs the proofs that
 * no job waits for, and asks images without a label for their version.
 *
 * It holds no privilege. It trusts the launcher's status, but not what a sandbox prints.
 */
#include "worker/heartbeat.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/prefork.h"
#include "base/utf8.h"
#include "job/features.h"
#include "store/queue/heartbeat.h"
#include "store/queue/sweep.h"
#include "worker/attempt/execute.h"
#include "worker/proof_schedule.h"

#define BEAT_INTERVAL_MS STORE_SWEEP_INTERVAL_MS
/* While jobs cannot be taken, so that they are again as soon as they can. */
#define QUICK_INTERVAL_MS 100

struct heartbeat_state {
	const struct worker *worker;
	struct launcher_client launcher;
	struct launcher_status status;
	/* {id: version}: all that are configured, until the launcher has looked for the images. */
	cJSON *languages;
	/* {id: reason} of those among them that take no jobs. */
	cJSON *withdrawn;
	struct proof_schedule proofs;
	/* What the health check said of each image that has no version label. */
	struct sandbox_image checked[LANGUAGES_MAX];
	uint64_t counted_hits, counted_misses, counted_runtime_hits;
	/* The trouble that was last logged, or "". */
	struct error backend_trouble, redis_trouble;
	bool was_ready;
	int64_t next_beat_ms;
};

static const char *version_of(const struct heartbeat_state *state, size_t index)
{
	const struct sandbox_image *image = &state->status.languages[index].image;
	const struct sandbox_image *checked = &state->checked[index];
	return !image->version[0] && strcmp(image->id, checked->id) == 0 ? checked->version
									 : image->version;
}

static void read_status(struct heartbeat_state *state)
{
	struct launcher_status *status = &state->status;
	launcher_status(&state->launcher, status);
	if (!status->images_checked)
		return;
	json_free(&state->languages);
	state->languages = cJSON_CreateObject();
	json_free(&state->withdrawn);
	state->withdrawn = cJSON_CreateObject();
	for (size_t i = 0; i < status->language_count; i++) {
		const struct launcher_language *language = &status->languages[i];
		if (language->available || language->withdrawal[0])
			json_add_text(state->languages, language->id, version_of(state, i));
		if (language->withdrawal[0])
			json_add_text(state->withdrawn, language->id, language->withdrawal);
	}
}

/* Anyone may read the public reason, so it is made of fixed phrases and languages' ids alone. */
struct readiness {
	bool ready;
	struct error reason, public_reason;
};

static struct readiness readiness_of(const struct heartbeat_state *state)
{
	const struct launcher_status *status = &state->status;
	struct readiness out = { 0 };
	const cJSON *first = state->withdrawn->child;
	if (!status->ready) {
		bool docker = state->worker->settings->sandbox_backend == BACKEND_DOCKER;
		/* A launcher that answers lists its languages. */
		bool answered = status->language_count > 0;
		error_format(&out.reason, "%s", status->reason);
		error_format(&out.public_reason, "%s",
			     answered && docker ? "Docker does not answer, or cannot be used"
						: "the launcher is away");
	} else if (first &&
		   cJSON_GetArraySize(state->withdrawn) == cJSON_GetArraySize(state->languages)) {
		error_format(&out.reason, "every language is withdrawn; %s: %s", first->string,
			     first->valuestring);
		error_format(&out.public_reason, "every language is withdrawn; %s: %.*s",
			     first->string, (int)strcspn(first->valuestring, ":"),
			     first->valuestring);
	} else {
		out.ready = true;
	}
	return out;
}

/* Logs a trouble when it begins or changes, and `relief` when it ends. */
static void report(struct error *last, const char *trouble, const char *prefix, const char *relief)
{
	if (strcmp(last->message, trouble) == 0)
		return;
	if (trouble[0])
		log_warn("%s%s", prefix, trouble);
	else
		log_info("%s", relief);
	error_format(last, "%s", trouble);
}

/* A launcher's counters start again with it. */
static int64_t increase(uint64_t now, uint64_t counted)
{
	return (int64_t)(now >= counted ? now - counted : now);
}

static int send_beat(struct heartbeat_state *state, const struct readiness *readiness,
		     struct error *err)
{
	const struct settings *settings = state->worker->settings;
	const struct launcher_status *status = &state->status;
	bool native = settings->sandbox_backend == BACKEND_NATIVE;
	auto_strv struct strv features = { 0 };
	features_supported(&features);
	blob_store_state_add_feature(&state->worker->shared->blob_store, &features);
	struct compile_cache_counts *compile_counts = &state->worker->shared->compile_counts;
	struct heartbeat beat = {
		.instance = state->worker->instance,
		.backend = native ? "native" : "docker",
		.runtime = native ? "" : settings->docker_runtime,
		.slots = settings->max_workers,
		.spare_slots = settings->spare_slots,
		.features = &features,
		.memory_mb = settings->worker_memory_mb,
		.memory_taken_mb = (int64_t)(status->memory_taken_bytes / MIB),
		.jobs_waiting_for_memory = status->jobs_waiting_for_memory,
		.ready = readiness->ready,
		.reason = readiness->reason.message,
		.public_reason = readiness->public_reason.message,
		.languages = state->languages,
		.withdrawn = state->withdrawn,
		.pool_hits = increase(status->pool_hits, state->counted_hits),
		.pool_misses = increase(status->pool_misses, state->counted_misses),
		.runtime_hits = increase(status->runtime_hits, state->counted_runtime_hits),
		.compile_hits = compile_counts->hits,
		.compile_misses = compile_counts->misses,
	};
	int r = store_heartbeat(state->worker->store, &beat, err);
	if (r == 0) {
		compile_counts->hits -= beat.compile_hits;
		compile_counts->misses -= beat.compile_misses;
	}
	/* A launcher that does not answer has not lost its counts. */
	if (r == 0 && status->images_checked) {
		state->counted_hits = status->pool_hits;
		state->counted_misses = status->pool_misses;
		state->counted_runtime_hits = status->runtime_hits;
	}
	return r;
}

static void beat(struct heartbeat_state *state)
{
	read_status(state);
	struct readiness readiness = readiness_of(state);
	bool ready = readiness.ready;
	if (ready == state->was_ready && clock_ms() < state->next_beat_ms)
		return;
	/* At first the launcher is merely starting, which is no trouble. */
	if (state->next_beat_ms > 0 || ready)
		report(&state->backend_trouble, readiness.reason.message,
		       "taking no jobs: ", "taking jobs");
	struct error err;
	int r = send_beat(state, &readiness, &err);
	if (r == 0) {
		state->was_ready = ready;
		state->next_beat_ms = clock_ms() + BEAT_INTERVAL_MS;
		r = store_sweep(state->worker->store, &err);
	}
	report(&state->redis_trouble, r < 0 ? err.message : "", "", "Redis answers");
}

static enum job_decision beat_during_check(void *context)
{
	beat(context);
	return prefork_stopping() ? JOB_ABANDON : JOB_CONTINUE;
}

static struct job_hooks beating_hooks(struct heartbeat_state *state)
{
	return (struct job_hooks){ .context = state,
				   .tick = beat_during_check,
				   .tick_ms = BEAT_INTERVAL_MS / 2,
				   .wake_fds = { prefork_stop_fd() } };
}

static void prove_one_language(struct heartbeat_state *state)
{
	ssize_t index = proof_schedule_next(&state->proofs, &state->status, clock_ms());
	if (index < 0)
		return;
	const struct worker *worker = state->worker;
	struct launcher_language before = state->status.languages[index];
	struct launcher_client launcher;
	launcher_client_init(&launcher, worker->launcher_socket.client_fd);
	struct job_hooks hooks = beating_hooks(state);
	struct executor executor = { &launcher, worker->settings, &worker->languages.items[index],
				     &hooks };
	struct error err;
	bool withdrawn = before.withdrawal[0];
	bool passed = execute_proof(&executor,
				    withdrawn ? PROOF_WHILE_WITHDRAWN : PROOF_IN_BACKGROUND, &err);
	launcher_client_close(&launcher);
	if (!passed)
		log_debug("%s is not proven: %s", before.id, err.message);
	proof_schedule_note(&state->proofs, (size_t)index, &before, passed, clock_ms());
	/* The language may have been withdrawn or offered again, which should be told at once. */
	if (passed == withdrawn)
		state->next_beat_ms = clock_ms();
}

static void check_version(struct heartbeat_state *state, size_t index)
{
	const struct worker *worker = state->worker;
	const struct language *language = &worker->languages.items[index];
	struct sandbox_image *checked = &state->checked[index];
	*checked = state->status.languages[index].image;
	if (!language->health_check_command[0])
		return;

	struct launcher_client launcher;
	launcher_client_init(&launcher, worker->launcher_socket.client_fd);
	struct job_hooks hooks = beating_hooks(state);
	auto_result struct job_result result = { 0 };
	struct error err;
	struct executor executor = { &launcher, worker->settings, language, &hooks };
	enum attempt attempt =
		execute_command(&executor, language->health_check_command, &result, &err);
	launcher_client_close(&launcher);
	if (attempt == ATTEMPT_POSTPONED || attempt == ATTEMPT_ABANDONED) {
		checked->id[0] = '\0';
	} else if (attempt == ATTEMPT_FAILED || result.run.verdict != VERDICT_OK) {
		log_warn("the health check of %s failed; `cee verify %s` shows why", language->id,
			 language->id);
	} else {
		struct slice output = slice_trim(buf_slice(&result.run.stdout_bytes));
		if (output.len == 0)
			output = slice_trim(buf_slice(&result.run.stderr_bytes));
		struct slice line = { 0 };
		slice_split(&output, '\n', &line);
		line = utf8_cut(slice_trim(line), sizeof(checked->version) - 1);
		snprintf(checked->version, sizeof(checked->version), "%.*s", SLICE_ARGS(line));
	}
}

static void check_one_unlabelled_image(struct heartbeat_state *state)
{
	const struct launcher_status *status = &state->status;
	for (size_t i = 0; status->ready && i < status->language_count; i++) {
		const struct launcher_language *language = &status->languages[i];
		if (language->available && !language->withdrawal[0] &&
		    !language->image.version[0] &&
		    strcmp(language->image.id, state->checked[i].id) != 0) {
			check_version(state, i);
			return;
		}
	}
}

int heartbeat_run(const struct worker *worker)
{
	auto_free struct heartbeat_state *state = xcalloc(1, sizeof(*state));
	state->worker = worker;
	state->proofs.interval_ms = worker->settings->proof_interval_ms;
	state->proofs.next_ms = clock_ms() + state->proofs.interval_ms;
	state->withdrawn = cJSON_CreateObject();
	state->languages = cJSON_CreateObject();
	for (size_t i = 0; i < worker->languages.count; i++)
		json_add_text(state->languages, worker->languages.items[i].id, "");
	launcher_client_init(&state->launcher, worker->launcher_socket.client_fd);
	/* What an earlier heartbeat of this worker saw, it has counted. */
	read_status(state);
	state->counted_hits = state->status.pool_hits;
	state->counted_misses = state->status.pool_misses;
	state->counted_runtime_hits = state->status.runtime_hits;

	blob_store_state_await(&worker->shared->blob_store);
	int64_t pause_ms = 0;
	while (prefork_sleep_ms(pause_ms)) {
		beat(state);
		check_one_unlabelled_image(state);
		prove_one_language(state);
		pause_ms = clock_left_ms(state->next_beat_ms);
		if (!state->status.ready || pause_ms == 0)
			pause_ms = QUICK_INTERVAL_MS;
	}

	struct error err;
	if (store_retire(worker->store, worker->instance, &err) < 0)
		log_warn("cannot sign off: %s", err.message);
	launcher_client_close(&state->launcher);
	json_free(&state->languages);
	json_free(&state->withdrawn);
	return 0;
}
