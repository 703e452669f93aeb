/*
 * `cee serve` is a master process over up to four services, each a child that execs its program:
 *
 *   redis    redis-server as CEE_USER, on redis.sock; left out if REDIS_URL is set
 *   worker   `cee worker`, which takes jobs from Redis; left out with APP_MODE=api
 *   api      `cee api`, on request.sock and stream.sock; left out with APP_MODE=worker
 *   nginx    on PORT, passing requests to those two sockets; runs whenever api does
 *
 * With --write-log, one more child copies what they all print to serve.log (serve_log.h).
 *
 * The master restarts any that dies, and so keeps the privileges that it was started with. It reads
 * nothing that a client or a job wrote. Each service gives up the privileges that it does not need.
 */
#include "host/serve.h"

#include <signal.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/exit_status.h"
#include "base/folder.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/prefork.h"
#include "config/settings_load.h"
#include "host/port.h"
#include "host/private_nginx.h"
#include "host/private_redis.h"
#include "host/serve_log.h"
#include "host/state.h"

/* How long a first start waits for the services that it needs, before it goes on without them. */
#define DEPENDENCY_WAIT_MS 30000
/* The worker's time after SHUTDOWN_GRACE_MS to put jobs back and remove its sandboxes. */
#define WORKER_CLEANUP_MS 60000
#define REDIS_FLUSH_MS 30000

/* The worker drains first, so that clients still get the results of the jobs that it finishes. */
enum stop_stage {
	STOP_WORKER,
	STOP_API,
	STOP_REDIS,
	STOP_LOG
};

struct service {
	const char *name;
	const struct settings *settings;
	int state_fd;
	/* The path of the cee program. */
	const char *self;
	/* Runs in the child, and returns only on failure. */
	int (*exec)(const struct service *service, struct error *err);
	/* Optional: whether the services that this one needs are up. */
	bool (*may_start)(const struct settings *settings);
	/* Optional: see struct prefork_group. */
	void (*tend)(void *context, size_t index, pid_t pid);
	bool has_run;
};

static bool redis_is_up(const struct settings *settings)
{
	return !settings->redis_private || private_redis_ready(settings);
}

static bool socket_accepts(const struct settings *settings, const char *name)
{
	auto_free char *path = xasprintf("%s/%s", settings->cee_run_dir, name);
	auto_close int fd = folder_connect(path, NULL);
	return fd >= 0;
}

static bool api_is_up(const struct settings *settings)
{
	return socket_accepts(settings, "request.sock") && socket_accepts(settings, "stream.sock");
}

static int exec_redis(const struct service *service, struct error *err)
{
	return private_redis_exec(service->settings, err);
}

static int exec_nginx(const struct service *service, struct error *err)
{
	return private_nginx_exec(service->settings, err);
}

static int exec_subcommand(const struct service *service, struct error *err)
{
	const char *config = service->settings->config_path;
	const char *const argv[] = { service->self, service->name, *config ? "--config" : NULL,
				     config, NULL };
	return process_exec(argv, err);
}

static int run_service(void *context, size_t index UNUSED)
{
	const struct service *service = context;
	int64_t deadline_ms = clock_ms() + DEPENDENCY_WAIT_MS;
	while (!service->has_run && service->may_start && !service->may_start(service->settings) &&
	       clock_left_ms(deadline_ms) > 0) {
		if (!prefork_sleep_ms(5))
			return 0;
	}
	struct error err;
	if (prefork_stopping())
		return 0;
	service->exec(service, &err);
	log_error("%s", err.message);
	return PREFORK_EXIT_FATAL;
}

static void service_started(void *context, size_t index UNUSED, pid_t pid)
{
	struct service *service = context;
	service->has_run = true;
	state_set_pid(service->state_fd, service->name, pid);
}

static void service_ended(void *context, size_t index UNUSED, pid_t pid)
{
	const struct service *service = context;
	/* Kill the service's whole process group: its orphans would keep the port or the data. */
	kill(-pid, SIGKILL);
	state_set_pid(service->state_fd, service->name, 0);
}

static void tend_nginx(void *context, size_t index UNUSED, pid_t pid)
{
	const struct service *service = context;
	private_nginx_rotate_log(service->settings, service->state_fd, pid);
}

static struct prefork_group prefork_group_for(struct service *service, bool wanted,
					      enum stop_stage stage, int stop_signal,
					      int64_t grace_ms)
{
	/* Remove any pid file that a killed instance left: the pid may have been reused. */
	state_set_pid(service->state_fd, service->name, 0);
	return (struct prefork_group){
		.name = service->name,
		.count = wanted,
		.run = run_service,
		.context = service,
		.stop_stage = (int)stage,
		.stop_signal = stop_signal,
		.stop_grace_ms = grace_ms,
		.started = service_started,
		.ended = service_ended,
		.tend = service->tend,
	};
}

static int run_services(const struct settings *settings, int state_fd, bool write_log)
{
	struct error err;
	struct serve_log log = { .pipe_fd = -1 };
	if (write_log && serve_log_open(settings, state_fd, &log, &err) < 0)
		return report_failure("%s", err.message);
	UNUSED auto_close int pipe_fd = log.pipe_fd;
	auto_free char *self = paths_self();
	struct service redis = { "redis", settings, state_fd, self, exec_redis, NULL };
	struct service worker = {
		"worker", settings, state_fd, self, exec_subcommand, redis_is_up
	};
	struct service api = { "api", settings, state_fd, self, exec_subcommand, redis_is_up };
	struct service nginx = { "nginx",    settings,	state_fd,  self,
				 exec_nginx, api_is_up, tend_nginx };
	bool has_api = settings->app_mode != MODE_WORKER;
	if (has_api)
		log_info("serving on %s port %d", settings->listen_address, (int)settings->port);
	const struct prefork_group groups[] = {
		{ "log", write_log, serve_log_run, &log, .stop_stage = STOP_LOG },
		prefork_group_for(&redis, settings->redis_private, STOP_REDIS, SIGTERM,
				  REDIS_FLUSH_MS),
		prefork_group_for(&worker, settings->app_mode != MODE_API, STOP_WORKER, SIGTERM,
				  settings->shutdown_grace_ms + WORKER_CLEANUP_MS),
		prefork_group_for(&api, has_api, STOP_API, SIGTERM, 0),
		prefork_group_for(&nginx, has_api, STOP_API, SIGQUIT, 0),
	};
	return prefork_run(groups, ARRAY_SIZE(groups));
}

static int check_redis(const struct settings *settings, struct error *err)
{
	auto_free char *program = private_redis_find(err);
	if (!program)
		return -ENOENT;
	if (private_redis_ready(settings))
		return error_set(err, EBUSY,
				 "CEE_STATE_DIR: %s is in use: a Redis already answers at %s",
				 settings->cee_state_dir, settings->redis_url);
	return 0;
}

static int serve(const struct settings *settings, int state_fd, const struct account *account,
		 bool write_log)
{
	struct error err;
	if (settings->redis_private && check_redis(settings, &err) < 0)
		return report_failure("%s", err.message);
	if (settings->app_mode == MODE_WORKER)
		return run_services(settings, state_fd, write_log);

	if (settings_check_listen(settings, &err) < 0)
		return report_failure("%s", err.message);
	auto_close int claim = port_claim(settings, &err);
	if (claim < 0 || private_nginx_prepare(settings, state_fd, account, &err) < 0)
		return report_failure("%s", err.message);
	return run_services(settings, state_fd, write_log);
}

int serve_run(const struct settings *settings, bool write_log)
{
	/* Unprivileged services must be able to read what root writes for them. */
	umask(022);

	struct error err;
	struct account account;
	if (process_account(settings->cee_user, &account, &err) < 0)
		return report_failure("%s", err.message);
	auto_close int state_fd = state_open(settings, &account, &err);
	auto_close int lock =
		state_fd < 0 ? state_fd : state_lock(settings, state_fd, &account, &err);
	if (lock < 0)
		return report_failure("%s", err.message);

	int code = serve(settings, state_fd, &account, write_log);
	state_set_pid(state_fd, "serve", 0);
	return code;
}
