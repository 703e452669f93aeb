/*
 * `cee serve`: one master over Redis, the worker, the API tier and nginx. It keeps the privileges
 * that it was started with, in order to restart them, and reads nothing that a client or a job
 * wrote. Each part gives up what it does not need.
 */
#include "host/serve.h"

#include <signal.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/exit_status.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/prefork.h"
#include "host/port.h"
#include "host/private_nginx.h"
#include "host/private_redis.h"
#include "host/state.h"

/* How long a part waits at first for those that it needs. It copes without them too. */
#define START_PATIENCE_MS 30000
/* Beyond SHUTDOWN_GRACE_MS, for the worker to put jobs back and remove its sandboxes. */
#define WORKER_CLEANUP_MS 60000
#define REDIS_FLUSH_MS 30000

/* The worker drains first, so that clients still get the results of the jobs that it finishes. */
enum stop_stage {
	STOP_WORKER,
	STOP_FRONT,
	STOP_REDIS
};

struct part {
	const char *name;
	const struct settings *settings;
	const char *self;
	/* Runs in the child, and returns only on failure. */
	int (*exec)(const struct part *part, struct error *err);
	/* Optional: whether the parts that this one needs are up. */
	bool (*may_start)(const struct settings *settings);
	bool has_run;
};

static bool redis_is_up(const struct settings *settings)
{
	return !settings->redis_private || private_redis_ready(settings);
}

static bool accepts(const struct settings *settings, const char *name)
{
	auto_free char *path = xasprintf("%s/%s", settings->cee_run_dir, name);
	auto_close int fd = io_connect_unix(path, NULL);
	return fd >= 0;
}

static bool api_is_up(const struct settings *settings)
{
	return accepts(settings, "request.sock") && accepts(settings, "stream.sock");
}

static int exec_redis(const struct part *part, struct error *err)
{
	return private_redis_exec(part->settings, "redis.log", err);
}

static int exec_nginx(const struct part *part, struct error *err)
{
	return private_nginx_exec(part->settings, err);
}

static int exec_tier(const struct part *part, struct error *err)
{
	const char *config = part->settings->config_path;
	const char *const argv[] = { part->self, part->name, *config ? "--config" : NULL, config,
				     NULL };
	return process_exec(argv, err);
}

static int run_part(void *context, size_t index UNUSED)
{
	const struct part *part = context;
	int64_t deadline_ms = clock_ms() + START_PATIENCE_MS;
	while (!part->has_run && part->may_start && !part->may_start(part->settings) &&
	       clock_left_ms(deadline_ms) > 0) {
		if (!prefork_sleep_ms(5))
			return 0;
	}
	struct error err;
	if (prefork_stopping())
		return 0;
	part->exec(part, &err);
	log_error("%s", err.message);
	return PREFORK_EXIT_FATAL;
}

static void part_started(void *context, size_t index UNUSED, pid_t pid)
{
	struct part *part = context;
	part->has_run = true;
	state_set_pid(part->settings, part->name, pid);
}

static void part_ended(void *context, size_t index UNUSED, pid_t pid)
{
	const struct part *part = context;
	/* It led a process group, whose orphans would hold on to the port or the data. */
	kill(-pid, SIGKILL);
	state_set_pid(part->settings, part->name, 0);
}

static struct prefork_group group_of(struct part *part, bool wanted, enum stop_stage stage,
				     int stop_signal, int64_t grace_ms)
{
	/* One that a killed instance left may name another process by now. */
	state_set_pid(part->settings, part->name, 0);
	return (struct prefork_group){
		.name = part->name,
		.count = wanted,
		.run = run_part,
		.context = part,
		.stop_stage = (int)stage,
		.stop_signal = stop_signal,
		.stop_grace_ms = grace_ms,
		.started = part_started,
		.ended = part_ended,
	};
}

static int run_parts(const struct settings *settings)
{
	auto_free char *self = paths_self();
	struct part redis = { "redis", settings, self, exec_redis, NULL };
	struct part worker = { "worker", settings, self, exec_tier, redis_is_up };
	struct part api = { "api", settings, self, exec_tier, redis_is_up };
	struct part nginx = { "nginx", settings, self, exec_nginx, api_is_up };
	bool front = settings->app_mode != MODE_WORKER;
	const struct prefork_group groups[] = {
		group_of(&redis, settings->redis_private, STOP_REDIS, SIGTERM, REDIS_FLUSH_MS),
		group_of(&worker, settings->app_mode != MODE_API, STOP_WORKER, SIGTERM,
			 settings->shutdown_grace_ms + WORKER_CLEANUP_MS),
		group_of(&api, front, STOP_FRONT, SIGTERM, 0),
		group_of(&nginx, front, STOP_FRONT, SIGQUIT, 0),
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

static int serve(const struct settings *settings, const struct account *account)
{
	struct error err;
	if (settings->redis_private && check_redis(settings, &err) < 0)
		return report_failure("%s", err.message);
	if (settings->app_mode == MODE_WORKER)
		return run_parts(settings);

	if (settings_check_listen(settings, &err) < 0)
		return report_failure("%s", err.message);
	auto_close int claim = port_claim(settings, &err);
	if (claim < 0 || private_nginx_prepare(settings, account, &err) < 0)
		return report_failure("%s", err.message);
	log_info("serving on %s port %d", settings->listen_address, (int)settings->port);
	return run_parts(settings);
}

int serve_run(const struct settings *settings)
{
	/* Unprivileged parts must be able to read what root writes for them. */
	umask(022);

	struct error err;
	struct account account;
	if (process_account(settings->cee_user, &account, &err) < 0 ||
	    state_prepare(settings, &account, &err) < 0)
		return report_failure("%s", err.message);
	auto_close int lock = state_lock(settings, &err);
	if (lock < 0)
		return report_failure("%s", err.message);

	int code = serve(settings, &account);
	state_set_pid(settings, "serve", 0);
	return code;
}
