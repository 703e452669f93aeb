/*
 * A worker is a master process and its children:
 *   - the launcher, which makes sandboxes (launcher/main.c);
 *   - MAX_WORKERS and SPARE_SLOTS slots, which each take one job after another (slot.c);
 *   - the parent of the slots for jobs that take live input (interactive_slots.c);
 *   - the heartbeat, which tells the cluster what this worker can run (heartbeat.c);
 *   - the collector, which watches the blob store and removes what has expired (blob_collector.c);
 *   - with CALLBACK_ALLOWED_HOSTS, the sender of callbacks (callback/sender.c);
 *   - with DATABASE_URL, the history writer (history_writer.c).
 *
 * The master keeps the privileges that it was started with, only to pass them to each new launcher.
 * It reads nothing from a job or from the network. Every other child becomes CEE_USER before it
 * does anything, and keeps only the clients' end of the launcher's socket.
 */
#include "worker/master.h"

#include <signal.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/folder.h"
#include "base/log.h"
#include "base/prefork.h"
#include "base/process.h"
#include "callback/sender.h"
#include "job/id.h"
#include "launcher/spawn.h"
#include "store/blobs/objects.h"
#include "worker/heartbeat.h"
#include "worker/history_writer.h"
#include "worker/interactive_slots.h"
#include "worker/slot.h"

/* After SHUTDOWN_GRACE_MS, for a slot to give its job back. */
#define SLOT_RETURN_MS 8000
/* For the launcher to destroy its sandboxes. */
#define LAUNCHER_STOP_MS 30000

static bool drop_privileges(struct worker *worker)
{
	close_fd(&worker->launcher_socket.launcher_fd);
	close_fd(&worker->launcher_program_fd);
	struct error err;
	if (process_drop_privileges(worker->settings->cee_user, &err) == 0)
		return true;
	log_error("%s", err.message);
	return false;
}

static int run_launcher(void *context, UNUSED size_t index)
{
	struct worker *worker = context;
	struct error err;
	launcher_exec(worker->launcher_program_fd, worker->settings, &worker->languages,
		      worker->launcher_socket.launcher_fd, -1, &err);
	log_error("%s", err.message);
	return PREFORK_EXIT_FATAL;
}

static int run_slot(void *context, size_t index)
{
	return drop_privileges(context) ? slot_run(context, index) : PREFORK_EXIT_FATAL;
}

static int run_interactive(void *context, UNUSED size_t index)
{
	return drop_privileges(context) ? interactive_slots_run(context) : PREFORK_EXIT_FATAL;
}

static int run_heartbeat(void *context, UNUSED size_t index)
{
	return drop_privileges(context) ? heartbeat_run(context) : PREFORK_EXIT_FATAL;
}

static int run_collector(void *context, UNUSED size_t index)
{
	struct worker *worker = context;
	close_fd(&worker->launcher_socket.client_fd);
	return drop_privileges(worker)
		       ? blob_collector_run(worker->store, &worker->shared->blob_store)
		       : PREFORK_EXIT_FATAL;
}

static int run_history(void *context, UNUSED size_t index)
{
	struct worker *worker = context;
	close_fd(&worker->launcher_socket.client_fd);
	return drop_privileges(worker) ? history_writer_run(worker->settings) : PREFORK_EXIT_FATAL;
}

static int run_sender(void *context, UNUSED size_t index)
{
	struct worker *worker = context;
	close_fd(&worker->launcher_socket.client_fd);
	return drop_privileges(worker)
		       ? callback_sender_run(worker->settings, worker->callback_forms)
		       : PREFORK_EXIT_FATAL;
}

static int supervise(struct worker *worker)
{
	const struct settings *settings = worker->settings;
	/*
	 * The slots hear of a stop before the heartbeat does, which then wakes the idle ones. The
	 * collector has nothing to finish, and may be waiting for a silent store.
	 */
	const struct prefork_group groups[] = {
		{ "launcher", 1, run_launcher, worker, .stop_stage = 1,
		  .stop_grace_ms = LAUNCHER_STOP_MS },
		{ "slot", (size_t)(settings->max_workers + settings->spare_slots), run_slot, worker,
		  .stop_grace_ms = settings->shutdown_grace_ms + SLOT_RETURN_MS },
		{ "interactive", settings->max_interactive_jobs ? 1 : 0, run_interactive, worker,
		  .stop_grace_ms = settings->shutdown_grace_ms + SLOT_RETURN_MS },
		{ "heartbeat", 1, run_heartbeat, worker, .stop_stage = 0 },
		{ "collector", 1, run_collector, worker, .stop_signal = SIGKILL },
		{ "callbacks", settings->callback_allowed_hosts.count ? 1 : 0, run_sender, worker,
		  .stop_stage = 1 },
		{ "history", settings->database_url[0] ? 1 : 0, run_history, worker,
		  .stop_stage = 1 },
	};
	log_info("starting %d slots, on Redis at %s", (int)settings->max_workers,
		 store_address(worker->store));
	int exit_code = prefork_run(groups, ARRAY_SIZE(groups));
	log_info("stopped");
	return exit_code;
}

static int map_shared_memory(struct worker *worker, struct error *err)
{
	void *memory = mmap(NULL, sizeof(*worker->shared), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return error_errno(err, "cannot map shared memory");
	worker->shared = memory;
	return 0;
}

static int prepare(struct worker *worker, struct error *err)
{
	const struct settings *settings = worker->settings;
	char run[JOB_ID_SIZE];
	job_id_generate(run);
	worker->instance = xasprintf("%.50s/%.8s", settings->worker_id, run);
	struct account account;
	int r = process_account(settings->cee_user, &account, err);
	if (r == 0)
		r = languages_load(settings, &worker->languages, err);
	if (r == 0)
		r = store_open(settings, &worker->store, err);
	if (r == 0)
		r = objects_prepare(settings, err);
	if (r == 0)
		r = map_shared_memory(worker, err);
	if (r < 0)
		return r;
	struct error trouble;
	if (folder_provide(settings->cache_dir, settings->cee_user, &trouble) < 0)
		log_warn("CACHE_DIR: %s", trouble.message);
	worker->launcher_program_fd = launcher_program_open(err);
	if (worker->launcher_program_fd < 0)
		return worker->launcher_program_fd;
	return launcher_socket_open(&worker->launcher_socket, err);
}

int worker_run(const struct settings *settings, request_translator *translate_request,
	       const struct callback_form *const callback_forms[], struct error *err)
{
	log_set_worker(settings->worker_id);
	struct worker worker = { .settings = settings,
				 .translate_request = translate_request,
				 .callback_forms = callback_forms,
				 .launcher_program_fd = -1 };
	int r = prepare(&worker, err);
	if (r == 0) {
		r = supervise(&worker);
		launcher_socket_close(&worker.launcher_socket);
	}
	close_fd(&worker.launcher_program_fd);
	store_close(&worker.store);
	if (worker.shared)
		munmap(worker.shared, sizeof(*worker.shared));
	languages_free(&worker.languages);
	free(worker.instance);
	return r;
}
