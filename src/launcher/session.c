#include "launcher/session.h"

#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/packet.h"

/* Beyond the time of its steps, how long a slot may keep a sandbox without making any request. */
#define SILENCE_SLACK_MS 120000
#define SAMPLE_MS 100
/* How often a client that waits for memory is told so, which also shows if it has gone. */
#define WAITING_NOTICE_MS 200
#define SPARE_SESSIONS 32

/* A client's proof, from LAUNCHER_BEGIN_PROOF to LAUNCHER_END_PROOF. */
struct session_proof {
	bool begun, only_if_room;
	/* Of its last sandbox. The number is 0 before the first. */
	struct proof_ticket ticket;
};

/* What a client has for one of its job's roles. */
struct place {
	struct pooled_sandbox held;
	/* The sandbox's limit on processes, if it is not that of the settings. */
	uint64_t pids;
	/* What its files took when it was last measured. */
	uint64_t resident_bytes;
	/* Its part of the job's share of the memory budget. */
	uint64_t needed_bytes;
	/* The revision of the image before the role's first sandbox was made, or 0. */
	uint32_t job_revision;
};

struct session {
	struct sessions *shared;
	int fd;
	struct place places[ROLE_COUNT];
	/* The one that the present request is about. */
	struct place *place;
	/* The job's share of the memory budget, from its first sandbox until it is released. */
	uint64_t admitted_bytes;
	struct session_proof proof;
	struct checked_request request;
	struct launcher_reply reply;
};

static int handle_status(struct session *session)
{
	auto_free struct launcher_status *status = xcalloc(1, sizeof(*status));
	health_status(session->shared->health, status);
	language_states_status(session->shared->states, status);
	warm_pool_status(session->shared->pool, status);
	status->memory_taken_bytes = memory_budget_taken(&session->shared->budget);
	status->jobs_waiting_for_memory = memory_budget_waiting(&session->shared->budget);
	return packet_send(session->fd, status, sizeof(*status), -1);
}

static bool tell_of_waiting(struct session *session)
{
	struct pollfd stop = { session->shared->stop_fd, POLLIN };
	struct launcher_reply notice = { .code = -EAGAIN };
	return poll(&stop, 1, 0) == 0 && packet_send(session->fd, &notice, sizeof(notice), -1) == 0;
}

/*
 * Waits for the job's turn and for its memory. The next in turn first takes what the warm pool has.
 */
static int await_admission(struct session *session, uint64_t bytes)
{
	struct memory_budget *budget = &session->shared->budget;
	struct memory_waiter waiter;
	memory_budget_join(budget, &waiter, bytes);
	int64_t notice_ms = clock_ms() + WAITING_NOTICE_MS;
	for (int64_t until_ms = 0; !memory_budget_admit(budget, &waiter, until_ms);) {
		if (clock_ms() >= notice_ms && !tell_of_waiting(session)) {
			memory_budget_leave(budget, &waiter);
			return error_set(&session->reply.error, EHOSTDOWN,
					 "the launcher is stopping");
		}
		if (clock_ms() >= notice_ms)
			notice_ms = clock_ms() + WAITING_NOTICE_MS;
		bool freed = memory_budget_is_next(budget, &waiter) &&
			     warm_pool_give_up_one(session->shared->pool);
		until_ms = freed ? 0 : notice_ms;
	}
	session->admitted_bytes = waiter.bytes;
	return 0;
}

/* Notes what the request needs, and gives the sum for both of the job's sandboxes. */
static uint64_t note_needs(struct session *session)
{
	const struct checked_request *request = &session->request;
	uint64_t total = 0;
	for (size_t role = 0; role < ROLE_COUNT; role++) {
		struct place *place = &session->places[role];
		uint64_t bytes =
			role == request->role ? request->job_memory_bytes : request->partner_bytes;
		if (bytes && *request->interactive_tenant)
			place->needed_bytes = 0;
		if (bytes)
			place->needed_bytes = MAX(place->needed_bytes,
						  bytes + session->shared->backend->idle_bytes);
		total += place->needed_bytes;
	}
	return total;
}

/*
 * A job waits once, for both of its sandboxes. Its compiled files may add to its share. To wait for
 * that could deadlock, so it is just taken.
 */
static int admit(struct session *session)
{
	struct memory_budget *budget = &session->shared->budget;
	uint64_t bytes = note_needs(session);
	if (!session->admitted_bytes)
		return await_admission(session, bytes);
	if (bytes > session->admitted_bytes) {
		memory_budget_take(budget, bytes - session->admitted_bytes);
		session->admitted_bytes = bytes;
	}
	return 0;
}

/* Once an interactive job's sandbox is under the lower limit of its run. */
static void give_back_surplus(struct session *session)
{
	uint64_t bytes = session->place->needed_bytes;
	if (session->place->held.interactive && bytes < session->admitted_bytes) {
		memory_budget_give_back(&session->shared->budget, session->admitted_bytes - bytes);
		session->admitted_bytes = bytes;
	}
}

static void give_back_memory(struct session *session)
{
	if (session->admitted_bytes)
		memory_budget_give_back(&session->shared->budget, session->admitted_bytes);
	session->admitted_bytes = 0;
}

static void discard_sandbox(struct session *session, struct place *place)
{
	if (place->held.interactive)
		shared_core_leave(session->shared->shared_core, place->held.sandbox);
	warm_pool_discard(session->shared->pool, &place->held, place->resident_bytes);
	place->resident_bytes = place->pids = 0;
}

static void discard_all(struct session *session)
{
	for (size_t role = 0; role < ROLE_COUNT; role++) {
		discard_sandbox(session, &session->places[role]);
		session->places[role].needed_bytes = 0;
	}
}

/*
 * A proof takes over the share of the job before it. If that is too small, it gives it up before it
 * waits for a larger one, so proofs cannot deadlock.
 */
static int admit_proof(struct session *session)
{
	discard_all(session);
	uint64_t bytes = note_needs(session);
	if (session->proof.ticket.number || bytes <= session->admitted_bytes)
		return admit(session);
	give_back_memory(session);
	if (!session->proof.only_if_room)
		return admit(session);
	if (!memory_budget_try_take(&session->shared->budget, bytes))
		return error_set(&session->reply.error, EHOSTDOWN, "the worker's memory is in use");
	session->admitted_bytes = bytes;
	return 0;
}

/* The image may just have been removed or replaced. If not, a proof will withdraw the language. */
static void look_into_missing_image(struct session *session)
{
	struct error ignored;
	language_states_find_image(session->shared->states, session->request.language, &ignored);
	language_states_doubt(session->shared->states, session->request.language);
}

static int take_for_job(struct session *session)
{
	struct sessions *shared = session->shared;
	size_t language = session->request.language;
	int rc = admit(session);
	if (rc < 0)
		return rc;
	if (!session->place->job_revision)
		session->place->job_revision = language_states_note_job(shared->states, language);
	rc = warm_pool_take(shared->pool, &session->request, &session->place->held,
			    &session->reply.error);
	if (rc == -ENOENT)
		look_into_missing_image(session);
	return rc;
}

static int take_for_proof(struct session *session)
{
	struct sessions *shared = session->shared;
	size_t language = session->request.language;
	int rc = admit_proof(session);
	if (rc < 0)
		return rc;
	language_states_look_for_changes(shared->states, language);
	session->proof.ticket = language_states_begin_proof(shared->states, language);
	rc = warm_pool_make_for_proof(shared->pool, language, session->request.memory_bytes,
				      &session->place->held, &session->reply.error);
	if (rc != -ENOENT)
		return rc;
	look_into_missing_image(session);
	/* To the client, -ENOENT would mean that it should just try later. */
	return -EIO;
}

static int set_pids(struct session *session)
{
	struct backend *backend = session->shared->backend;
	uint64_t pids = session->request.pids;
	if (pids == session->place->pids)
		return 0;
	session->place->pids = pids;
	return backend->ops->set_pids(backend, session->place->held.sandbox,
				      pids ? pids
					   : (uint64_t)session->shared->settings->docker_pids_limit,
				      &session->reply.error);
}

static int bind_to_core(struct session *session)
{
	int core = session->request.core;
	int rc = core < 0 ? 0 : cgroup_bind_to_core(session->place->held.sandbox->cgroup, core);
	if (rc < 0)
		return error_set(&session->reply.error, EIO,
				 "cannot bind the sandbox to core %d of SLOT_CORES, which needs "
				 "root and such a core: %s",
				 core, strerror(-rc));
	session->reply.pinned = core >= 0;
	return 0;
}

static int socket_to_send(const struct session *session)
{
	const struct sandbox *sandbox = session->place->held.sandbox;
	return session->request.wants_direct && sandbox->direct_fd > 0 ? sandbox->direct_fd
								       : sandbox->fd;
}

static int handle_acquire(struct session *session)
{
	struct sessions *shared = session->shared;
	struct launcher_reply *reply = &session->reply;
	discard_sandbox(session, session->place);
	int rc = session->proof.begun ? take_for_proof(session) : take_for_job(session);
	if (rc == 0)
		rc = set_pids(session);
	if (rc == 0)
		rc = bind_to_core(session);
	if (rc == 0 && session->place->held.interactive)
		rc = shared_core_join(shared->shared_core, session->place->held.sandbox,
				      session->request.interactive_tenant, &reply->error);
	if (rc != 0)
		return rc;
	give_back_surplus(session);
	const struct sandbox *sandbox = session->place->held.sandbox;
	reply->multiplexed = sandbox->multiplexed && socket_to_send(session) == sandbox->fd;
	reply->oom_is_fatal = shared->backend->oom_is_fatal;
	reply->lacks_cpu_clock = shared->backend->lacks_cpu_clock;
	reply->nproc = shared->backend->nproc;
	reply->image = session->place->held.image;
	reply->runtime_waits = session->place->held.runtime_waits;
	reply->head_start = session->place->held.head_start;
	return shared->backend->ops->usage(shared->backend, session->place->held.sandbox, READ_ALL,
					   &reply->usage, &reply->error);
}

static int handle_set_limits(struct session *session)
{
	struct backend *backend = session->shared->backend;
	struct pooled_sandbox *held = &session->place->held;
	uint64_t bytes = session->request.memory_bytes;
	if (session->request.language != held->language)
		return error_set(&session->reply.error, EPERM, "the sandbox has another language");
	int rc = admit(session);
	if (rc == 0 && bytes != held->memory_bytes) {
		rc = backend->ops->set_memory(backend, held->sandbox, bytes, &session->reply.error);
		held->memory_bytes = rc < 0 ? 0 : bytes;
	}
	if (rc < 0)
		return rc;
	give_back_surplus(session);
	return set_pids(session);
}

static int handle_probe(struct session *session)
{
	return health_ready(session->shared->health, &session->reply.error) < 0 ? -EHOSTDOWN : 0;
}

static int handle_usage(struct session *session)
{
	struct backend *backend = session->shared->backend;
	struct launcher_reply *reply = &session->reply;
	enum launcher_verb verb = session->request.verb;
	enum usage_reading reading = verb == LAUNCHER_CPU_USAGE ? READ_CPU
				     : verb == LAUNCHER_USAGE	? READ_ALL
								: READ_ENDED;
	if (reading == READ_ENDED && handle_probe(session) < 0)
		return -EHOSTDOWN;
	int rc = backend->ops->usage(backend, session->place->held.sandbox, reading, &reply->usage,
				     &reply->error);
	if (reading != READ_CPU)
		session->place->resident_bytes = reply->usage.resident_bytes;
	if (rc == -EHOSTDOWN)
		health_report_away(session->shared->health, &reply->error);
	return rc;
}

static void kill_sandbox(struct session *session, const struct place *place)
{
	struct backend *backend = session->shared->backend;
	if (place->held.sandbox)
		backend->ops->kill(backend, place->held.sandbox);
}

static int handle_kill(struct session *session)
{
	kill_sandbox(session, session->place);
	return 0;
}

static int handle_release(struct session *session)
{
	discard_all(session);
	give_back_memory(session);
	memset(session->places, 0, sizeof(session->places));
	session->proof = (struct session_proof){ 0 };
	return 0;
}

static int handle_check_language(struct session *session)
{
	struct language_states *states = session->shared->states;
	struct launcher_reply *reply = &session->reply;
	size_t language = session->request.language;
	language_states_look_for_changes(states, language);
	struct sandbox_image image;
	int rc = language_states_image(states, language, false, &image, &reply->error);
	if (rc < 0)
		return rc;
	reply->proven = language_states_is_proven(states, language);
	reply->image_changed =
		session->place->job_revision && session->place->job_revision != image.revision;
	return 0;
}

static int handle_begin_proof(struct session *session)
{
	session->proof = (struct session_proof){ true, session->request.only_if_room };
	return 0;
}

static int handle_end_proof(struct session *session)
{
	if (session->proof.ticket.number && session->request.proof_outcome != PROOF_UNDECIDED)
		language_states_end_proof(session->shared->states, &session->proof.ticket,
					  session->request.failure);
	session->proof = (struct session_proof){ 0 };
	return 0;
}

static const struct {
	int (*handle)(struct session *session);
	bool needs_sandbox;
	bool replied;
} requests[LAUNCHER_VERB_END] = {
	[LAUNCHER_STATUS] = { handle_status },
	[LAUNCHER_ACQUIRE] = { handle_acquire, .replied = true },
	[LAUNCHER_SET_LIMITS] = { handle_set_limits, .needs_sandbox = true, .replied = true },
	[LAUNCHER_USAGE] = { handle_usage, .needs_sandbox = true, .replied = true },
	[LAUNCHER_CPU_USAGE] = { handle_usage, .needs_sandbox = true, .replied = true },
	[LAUNCHER_FINAL_USAGE] = { handle_usage, .needs_sandbox = true, .replied = true },
	[LAUNCHER_PROBE] = { handle_probe, .replied = true },
	[LAUNCHER_KILL] = { handle_kill },
	[LAUNCHER_RELEASE] = { handle_release },
	[LAUNCHER_CHECK_LANGUAGE] = { handle_check_language, .replied = true },
	[LAUNCHER_BEGIN_PROOF] = { handle_begin_proof },
	[LAUNCHER_END_PROOF] = { handle_end_proof },
};

static int send_reply(struct session *session, int code)
{
	bool with_socket = code == 0 && session->request.verb == LAUNCHER_ACQUIRE;
	session->reply.code = code;
	return packet_send(session->fd, &session->reply, sizeof(session->reply),
			   with_socket ? socket_to_send(session) : -1);
}

/* An error ends the session. */
static int answer(struct session *session, struct slice packet)
{
	struct error *err = &session->reply.error;
	memset(&session->reply, 0, sizeof(session->reply));
	int rc = launcher_request_check(packet, session->shared->settings,
					session->shared->languages, &session->request, err);
	if (rc == 0)
		session->place = &session->places[session->request.role];
	if (rc == 0 && requests[session->request.verb].needs_sandbox &&
	    !session->place->held.sandbox)
		rc = error_set(err, EPERM, "the client holds no sandbox");
	if (rc < 0) {
		error_prefix(err, "the launcher refused a request");
		log_warn("%s", err->message);
		send_reply(session, rc);
		return rc;
	}
	rc = requests[session->request.verb].handle(session);
	return requests[session->request.verb].replied ? send_reply(session, rc) : rc;
}

/* A frozen slot must not keep a sandbox for ever. */
static int64_t silence_deadline_ms(const struct session *session)
{
	int64_t steps_ms = 0;
	for (size_t role = 0; role < ROLE_COUNT; role++) {
		const struct pooled_sandbox *held = &session->places[role].held;
		const struct language *language =
			&session->shared->languages->items[held->language];
		if (held->sandbox)
			steps_ms += language->compile_timeout_ms + language->max_timeout_ms;
	}
	return steps_ms ? clock_ms() + steps_ms + SILENCE_SLACK_MS : INT64_MAX;
}

static void sample_cpu(struct session *session)
{
	struct backend *backend = session->shared->backend;
	for (size_t role = 0; role < ROLE_COUNT; role++)
		if (session->places[role].held.sandbox)
			backend->ops->usage(backend, session->places[role].held.sandbox, READ_CPU,
					    &session->reply.usage, &session->reply.error);
}

/*
 * Under gVisor an OOM removes the sandbox's cgroup, so its CPU time is read now and then
 * beforehand.
 */
static bool await_request(struct session *session)
{
	int64_t deadline_ms = silence_deadline_ms(session);
	bool sampling = deadline_ms != INT64_MAX && session->shared->backend->oom_is_fatal;
	struct pollfd fds[] = { { session->fd, POLLIN }, { session->shared->stop_fd, POLLIN } };
	while (clock_ms() < deadline_ms) {
		if (poll(fds, ARRAY_SIZE(fds), sampling ? SAMPLE_MS : clock_left_ms(deadline_ms)) >
		    0)
			return !fds[1].revents;
		if (sampling)
			sample_cpu(session);
	}
	return false;
}

static int serve_one(struct session *session)
{
	if (!await_request(session))
		return -ECANCELED;

	char packet[sizeof(struct launcher_request) + 1];
	ssize_t len = packet_receive(session->fd, packet, sizeof(packet), NULL);
	if (len <= 0)
		return -ECONNRESET;
	return answer(session, slice_at((struct slice){ packet, sizeof(packet) }, 0, (size_t)len));
}

static void *serve(void *context)
{
	struct session *session = context;
	struct sessions *shared = session->shared;
	while (serve_one(session) == 0)
		continue;
	/*
	 * The connection closes first, so that the slot does not blame its job for the sandbox's
	 * end.
	 */
	close_fd(&session->fd);
	for (size_t role = 0; role < ROLE_COUNT; role++)
		kill_sandbox(session, &session->places[role]);
	handle_release(session);
	free(session);

	MONITOR_HOLD(&shared->monitor);
	shared->count--;
	monitor_notify(&shared->monitor);
	return NULL;
}

void session_start(struct sessions *sessions, int fd)
{
	MONITOR_HOLD(&sessions->monitor);
	int64_t slots = sessions->settings->max_workers + sessions->settings->spare_slots +
			sessions->settings->max_interactive_jobs;
	if (sessions->count >= 2 * (size_t)slots + SPARE_SESSIONS) {
		log_warn("the launcher refused a client: it has too many");
		close(fd);
		return;
	}
	struct session *session = xcalloc(1, sizeof(*session));
	session->shared = sessions;
	session->fd = fd;
	sessions->count++;
	pthread_detach(thread_start(serve, session));
}

void sessions_stop(struct sessions *sessions)
{
	eventfd_write(sessions->stop_fd, 1);
	MONITOR_HOLD(&sessions->monitor);
	while (sessions->count > 0)
		monitor_wait(&sessions->monitor, clock_ms() + 1000);
}
