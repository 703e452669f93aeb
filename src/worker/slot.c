/*
 * A slot claims a job, runs it (execute.c) and stores the result, again and again. A second thread
 * renews the job's lease meanwhile (lease_renewer.c).
 *
 * It holds no privilege: only connections to Redis and to the launcher. It trusts neither the
 * sandbox nor Redis. It checks each spec, and holds it against this worker's own languages and
 * limits, so a job that was forged in Redis gets no more than one that was submitted.
 */
#include "worker/slot.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/prefork.h"
#include "job/program/program_commands.h"
#include "job/program/program_entry.h"
#include "job/spec_format.h"
#include "worker/attempt/checker.h"
#include "worker/attempt/execute.h"
#include "worker/cache/blob_cache.h"
#include "worker/live_events.h"

/* A job wakes an idle slot at once. This only bounds the wait after a lost wake-up. */
#define IDLE_WAIT_MS 2000
#define REDIS_RETRY_MS 200
/* By then the heartbeat has told Redis that the backend is away. */
#define BACKEND_PAUSE_MS 1000
#define STOPPING_TICK_MS 100
/* Even with no grace, a stopping slot tries this long to report on its job. */
#define LAST_REPORT_MS 2000
/* A call that Redis refuses this often, while it answers others, will never pass. */
#define MAX_REFUSALS 5
#define ROOM_CHECK_MS 500

struct slot {
	const struct worker *worker;
	struct claimant claimant;
	struct launcher_client launcher;
	struct lease_renewer *renewer;
	struct blob_cache *blobs;
	struct compile_cache compile_cache;
	struct job_hooks hooks;
	struct live_events events;
	/* Of the present attempt. */
	int64_t cpu_ns;
	/* The last trouble with claiming that was logged. */
	struct error trouble;
	/* 0 until a stop has been noticed. */
	int64_t grace_ends_ms;
};

static bool out_of_grace(struct slot *slot, int64_t extra_ms)
{
	if (!prefork_stopping())
		return false;
	if (slot->grace_ends_ms == 0)
		slot->grace_ends_ms = clock_ms() + slot->worker->settings->shutdown_grace_ms;
	return clock_ms() >= slot->grace_ends_ms + extra_ms;
}

static enum job_decision on_tick(void *context)
{
	struct slot *slot = context;
	if (prefork_stopping()) {
		/* The stop descriptor stays readable, so poll the clock instead. */
		slot->hooks.wake_fds[1] = -1;
		slot->hooks.tick_ms = STOPPING_TICK_MS;
	}
	enum lease_state state = lease_renewer_state(slot->renewer);
	if (state == LEASE_CANCELLED)
		return JOB_CANCEL;
	return state == LEASE_LOST || out_of_grace(slot, 0) ? JOB_ABANDON : JOB_CONTINUE;
}

static void on_status(void *context, const char *status)
{
	live_status(&((struct slot *)context)->events, status);
}

static void on_output(void *context, const char *stream, int test, struct slice bytes)
{
	live_output(&((struct slot *)context)->events, stream, test, bytes);
}

static void on_test(void *context, size_t index, const struct job_result *result)
{
	live_test(&((struct slot *)context)->events, index, &result->tests[index]);
}

static bool on_input(void *context, uint64_t taken_bytes, struct buf *out)
{
	return lease_renewer_take_input(((struct slot *)context)->renewer, taken_bytes, out);
}

static void on_cpu(void *context, int64_t total_ns)
{
	struct slot *slot = context;
	slot->cpu_ns = total_ns;
	lease_renewer_note_cpu(slot->renewer, total_ns);
}

/* Holds a job's spec, or its checker's, against this worker's own language. */
static int fit_to_language(const struct worker *worker, struct job_spec *spec,
			   const struct language **language, struct error *err)
{
	int r = languages_require(&worker->languages, slice_of(spec->language), language, err);
	if (r != 0)
		return r;
	struct limits ceiling = limits_ceiling(*language, worker->settings);
	if (spec->stdin_open)
		limits_allow_live_input(&ceiling, worker->settings);
	spec_clamp(spec, &ceiling);

	/* The API host's languages.json may differ from ours, but no field may be ignored. */
	if ((spec->compile_args.count && !program_takes_compile_args(spec, *language)) ||
	    (spec->interpreter_args.count && !program_takes_interpreter_args(spec, *language)))
		return error_set(err, EINVAL,
				 "its commands for %s have no place for the job's arguments",
				 (*language)->id);
	r = program_rename_entry(spec, *language, err);
	return r < 0 ? r : 0;
}

static int read_spec(const struct worker *worker, const struct claim *claim, struct job_spec *spec,
		     struct executor *executor, struct error *err)
{
	int r = claim->spec.len ? spec_decode(claim->spec, spec, err)
				: worker->translate_request(claim->request, worker->settings,
							    &worker->languages, spec, err);
	if (r == 0)
		r = fit_to_language(worker, spec, &executor->language, err);
	if (r == 0 && spec->checker.program)
		r = fit_to_language(worker, spec->checker.program, &executor->checker_language,
				    err);
	if (r == 0 && spec->checker.program)
		r = checker_fit_memory(spec, worker->settings, err);
	if (r != 0 || claim->spec.len)
		return r;
	struct limits accepted = limits_ceiling(executor->language, worker->settings);
	accepted.wall_ms = MAX(claim->timeout_ms, 1);
	accepted.memory_mb = MAX(claim->memory_mb, 1);
	spec_clamp(spec, &accepted);
	return 0;
}

static enum attempt run(struct slot *slot, const struct claim *claim, struct job_result *result,
			struct error *err)
{
	auto_spec struct job_spec spec = { 0 };
	struct executor executor = { &slot->launcher, slot->worker->settings, .hooks = &slot->hooks,
				     .slot = slot->claimant.slot + 1,
				     .blobs = { .cache = slot->blobs, .tenant = claim->tenant } };
	if (executor.settings->compile_cache_mb)
		executor.compile_cache = &slot->compile_cache;
	int r = read_spec(slot->worker, claim, &spec, &executor, err);
	if (r == 0 && spec.stdin_open != slot->claimant.interactive)
		r = error_set(err, EINVAL, "it was queued for another kind of slot");
	if (r != 0) {
		error_prefix(err, "the worker refused the job");
		result_fail(result, err->message);
		return ATTEMPT_HAS_RESULT;
	}
	slot->events = (struct live_events){ .renewer = slot->renewer, .run = claim->run };
	slot->hooks = (struct job_hooks){
		.context = slot,
		.tick = on_tick,
		.cpu = on_cpu,
		.wake_fds = { lease_renewer_fd(slot->renewer), prefork_stop_fd() },
		.status = spec.live ? on_status : NULL,
		.output = spec.live ? on_output : NULL,
		.test = spec.live ? on_test : NULL,
		.input = spec.stdin_open ? on_input : NULL,
	};
	return execute_job(&executor, &spec, result, err);
}

/*
 * After a failed call to Redis: pauses, and says whether to try again. An outage is waited out, but
 * tries that are made while Redis renews the lease count in `refusals`.
 */
static bool retry(struct slot *slot, const struct lease *lease, int *refusals,
		  const struct error *err)
{
	if (out_of_grace(slot, LAST_REPORT_MS)) {
		log_warn("leaving the job to be recovered: %s", err->message);
		return false;
	}
	clock_sleep_ms(REDIS_RETRY_MS);
	enum lease_state state;
	if (store_renew(slot->worker->store, lease, (struct event_lines){ 0 }, 0, &state, NULL) ==
	    0)
		++*refusals;
	if (*refusals > MAX_REFUSALS)
		log_error("giving up on a call that is always refused: %s", err->message);
	return *refusals <= MAX_REFUSALS;
}

static void give_back(struct slot *slot, const struct lease *lease, const char *cause)
{
	struct error err;
	int refusals = 0;
	while (store_release(slot->worker->store, lease, cause, slot->cpu_ns, &err) < 0 &&
	       retry(slot, lease, &refusals, &err))
		continue;
}

static int send_result(struct slot *slot, const struct lease *lease, struct event_lines events,
		       struct job_result *result, struct claim *next, struct error *err)
{
	struct store *store = slot->worker->store;
	enum lease_state state = LEASE_HELD;
	int r = events.text.len > 0 ? store_renew(store, lease, events, 0, &state, err) : 0;
	if (r < 0)
		return r;
	if (prefork_stopping() || slot->claimant.interactive)
		next = NULL;
	r = store_finish(store, &slot->claimant, lease, result, &state, next, err);
	if (r == 0 && state == LEASE_CANCELLED) {
		/* The run was over first, so its exit code and output stand. */
		run_result_overrule(&result->run, VERDICT_CANCELLED);
		r = store_finish(store, &slot->claimant, lease, result, &state, next, err);
	}
	if (r < 0)
		return r;
	if (state != LEASE_HELD)
		log_warn("the lease was lost, so this result is dropped");
	else if (result->run.verdict == VERDICT_INTERNAL_ERROR)
		log_error("the job ended as internal_error: %s", result->cause);
	else
		log_info("the job ended as %s", verdict_name(result->run.verdict));
	return 0;
}

/* Holds on to a result until there is room for it. False if the job is to go back instead. */
static bool await_room(struct slot *slot, const struct lease *lease)
{
	log_warn("the result waits for room in Redis or on its disk");
	do {
		if (lease_renewer_state(slot->renewer) == LEASE_CANCELLED || out_of_grace(slot, 0))
			return false;
		clock_sleep_ms(ROOM_CHECK_MS);
	} while (store_result_has_room(slot->worker->store, lease, NULL) <= 0);
	return true;
}

static void store_result(struct slot *slot, const struct lease *lease, struct event_lines events,
			 struct job_result *result, struct claim *next)
{
	struct error err;
	int r = send_result(slot, lease, events, result, next, &err);
	execute_release(&slot->launcher);
	int refusals = 0;
	while (r == -EDQUOT ? await_room(slot, lease)
			    : r < 0 && retry(slot, lease, &refusals, &err))
		r = send_result(slot, lease, events, result, next, &err);
	/* The cause goes to the client, and Redis's own words would name its address. */
	if (refusals > MAX_REFUSALS)
		give_back(slot, lease, "Redis refused the result; the worker's log says why");
	else if (r == -EDQUOT)
		give_back(slot, lease, NULL);
}

static void handle_failure(struct slot *slot, const struct lease *lease, enum attempt attempt,
			   const struct error *err)
{
	if (attempt == ATTEMPT_ABANDONED && lease_renewer_state(slot->renewer) == LEASE_LOST) {
		log_warn("the lease was lost, so this run is dropped");
	} else if (attempt == ATTEMPT_ABANDONED) {
		log_info("stopping, so the job goes back to the queue");
		give_back(slot, lease, NULL);
	} else if (attempt == ATTEMPT_POSTPONED) {
		log_warn("the job goes back to the queue: %s", err->message);
		give_back(slot, lease, NULL);
		prefork_sleep_ms(BACKEND_PAUSE_MS);
	} else {
		log_error("the attempt failed: %s", err->message);
		give_back(slot, lease, err->message);
	}
}

/* Runs one job and stores its result, which may claim the next job into `next`. */
static void work(struct slot *slot, const struct claim *claim, struct claim *next)
{
	const struct lease *lease = &claim->lease;
	auto_result struct job_result result = { 0 };
	struct error err;
	enum attempt attempt = run(slot, claim, &result, &err);
	auto_buf struct buf unsent = { 0 };
	struct event_lines events = { .skipped = lease_renewer_end_run(slot->renewer, &unsent) };
	events.text = buf_slice(&unsent);
	if (attempt != ATTEMPT_HAS_RESULT) {
		execute_release(&slot->launcher);
		handle_failure(slot, lease, attempt, &err);
		return;
	}
	memcpy(result.id, lease->job_id, sizeof(result.id));
	store_result(slot, lease, events, &result, next);
}

static void await_job(struct slot *slot, struct claim *claim)
{
	struct error err;
	int r = store_claim(slot->worker->store, &slot->claimant, IDLE_WAIT_MS, claim, &err);
	if (r == 0)
		return;
	/* The heartbeat logs an outage for the whole worker, but never sees a refused claim. */
	if (r == -EPROTO && strcmp(err.message, slot->trouble.message) != 0) {
		log_warn("cannot claim a job: %s", err.message);
		slot->trouble = err;
	}
	prefork_sleep_ms(REDIS_RETRY_MS);
}

/* An interactive slot stops after one job. */
static void serve(struct slot *slot, int claimed_fd)
{
	auto_claim struct claim claim = { 0 };
	for (bool done = false; !done && !prefork_stopping();) {
		if (!claim.reply) {
			await_job(slot, &claim);
			continue;
		}
		done = slot->claimant.interactive;
		if (done)
			io_write_all(claimed_fd, SLICE("c"), 0);
		struct claim next = { 0 };
		log_set_job(claim.lease.job_id);
		lease_renewer_hold(slot->renewer, &claim.lease);
		work(slot, &claim, &next);
		lease_renewer_drop(slot->renewer);
		log_set_job(NULL);
		slot->cpu_ns = 0;
		claim_free(&claim);
		claim = next;
	}
	if (claim.reply)
		give_back(slot, &claim.lease, NULL);
}

static int run_as(const struct worker *worker, struct claimant claimant, int claimed_fd)
{
	struct slot slot = {
		.worker = worker,
		.compile_cache =
			compile_cache_new(worker->settings, &worker->shared->compile_counts),
		.claimant = claimant,
	};
	slot.claimant.pid = getpid();
	struct error err;
	if (blob_cache_open(worker->store, &slot.blobs, &err) < 0 ||
	    lease_renewer_start(worker->settings, &claimant, &slot.renewer, &err) < 0) {
		log_error("%s", err.message);
		blob_cache_close(&slot.blobs);
		return 1;
	}
	launcher_client_init(&slot.launcher, worker->launcher_socket.client_fd);
	serve(&slot, claimed_fd);
	launcher_client_close(&slot.launcher);
	lease_renewer_stop(slot.renewer);
	blob_cache_close(&slot.blobs);
	strv_free(&slot.claimant.wake_lists);
	return 0;
}

int slot_run(const struct worker *worker, size_t index)
{
	return run_as(worker, (struct claimant){ worker->instance, index }, -1);
}

int slot_run_interactive(const struct worker *worker, size_t index, int claimed_fd)
{
	auto_free char *instance = xasprintf("%s" INTERACTIVE_SUFFIX, worker->instance);
	return run_as(worker, (struct claimant){ instance, index, .interactive = true },
		      claimed_fd);
}
