/*
 * The daemon makes and removes containers. In between, a job's path goes straight to the
 * container's cgroup where we may, which is quicker and works while the daemon hangs.
 *
 * Under runc a container is named after its job's uid. The daemon gives a name to one container at
 * a time, and frees it only when that one's processes are gone. So no two jobs on a daemon have the
 * same uid, whichever launchers made them, alive or dead. As a freed name may soon be another's,
 * every call addresses a container by its id.
 */
#include "launcher/docker/container.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "launcher/cgroup/cgroup_usage.h"
#include "launcher/docker/own_files.h"
#include "launcher/docker/passwd.h"
#include "launcher/docker/scope.h"

#define DOCKER_MIN_BYTES ((int64_t)(6 * MIB))
#define EXIT_WAIT_MS 2000
#define EXIT_KILLED (128 + SIGKILL)
#define EXIT_TERMINATED (128 + SIGTERM)
/* What the daemon records for a container that it lost track of. */
#define EXIT_UNKNOWN 255

static struct container *container_of(struct sandbox *sandbox)
{
	return (struct container *)sandbox;
}

int container_call(struct docker_host *host, const char *id, struct docker_call call,
		   cJSON **answer, struct error *err)
{
	auto_free char *path = xasprintf("/containers/%s%s", id, call.path);
	call.path = path;
	return docker_call(host->docker, &call, answer, err);
}

int container_inspect(struct docker_host *host, const struct container *container, cJSON **out,
		      struct error *err)
{
	return container_call(host, container->id, (struct docker_call){ "GET", "/json" }, out,
			      err);
}

int container_remove(struct docker_host *host, const char *id, struct error *err)
{
	int rc = container_call(host, id, (struct docker_call){ "DELETE", "?force=1&v=1" }, NULL,
				err);
	return rc == -ENOENT ? 0 : rc;
}

struct container *container_new(struct docker_host *host, uid_t uid)
{
	struct container *container = xcalloc(1, sizeof(*container));
	container->base = (struct sandbox){
		.fd = -1, .cgroup = &container->group, .multiplexed = true, .direct_fd = -1
	};
	MONITOR_HOLD(&host->monitor);
	if (uid != NOBODY_ID)
		snprintf(container->name, sizeof(container->name), "cee-uid-%u", uid);
	else
		snprintf(container->name, sizeof(container->name), "cee-%.8s-%s-%lu",
			 host->common.owner.instance, host->common.owner.launcher, ++host->serial);
	container->next = host->containers;
	host->containers = container;
	return container;
}

void container_free(struct docker_host *host, struct container *container)
{
	close_fd(&container->base.fd);
	close_fd(&container->base.direct_fd);
	cgroup_close(&container->group);
	MONITOR_HOLD(&host->monitor);
	struct container **next = &host->containers;
	while (*next != container)
		next = &(*next)->next;
	*next = container->next;
	free(container);
}

/* Once the cgroup has gone, the last counts stand. */
static void read_counters(struct container *container, bool with_memory)
{
	container->usage.peak_bytes = 0;
	cgroup_read_usage(&container->group, with_memory, &container->usage);
}

static bool is_forbidden(int rc)
{
	return rc == -EACCES || rc == -EPERM || rc == -EROFS;
}

/*
 * Comes before a limit is written straight to the cgroup. -EACCES if that would not work or not
 * last, so that the daemon must make the change.
 */
static int prepare_write(const struct docker_host *host, const struct container *container,
			 const struct scope_limit *limits, size_t count)
{
	if (!container->group.version)
		return -EACCES;
	int64_t timeout_ms = host->common.settings->docker_call_timeout_ms;
	return host->uses_systemd && scope_set_limits(container->id, limits, count, timeout_ms) < 0
		       ? -EACCES
		       : 0;
}

static int set_memory_through_daemon(struct docker_host *host, const struct container *container,
				     int64_t bytes, struct error *err)
{
	if (host->common.gvisor)
		return error_set(err, EOPNOTSUPP, "Docker cannot change a limit under gVisor");
	auto_json cJSON *body = cJSON_CreateObject();
	json_add_int(body, "Memory", MAX(bytes, DOCKER_MIN_BYTES));
	json_add_int(body, "MemorySwap", MAX(bytes, DOCKER_MIN_BYTES));
	return container_call(host, container->id, (struct docker_call){ "POST", "/update", body },
			      NULL, err);
}

int container_set_memory(struct backend *backend, struct sandbox *sandbox, uint64_t bytes,
			 struct error *err)
{
	struct docker_host *host = docker_host_of(backend);
	struct container *container = container_of(sandbox);
	int64_t limit = docker_container_memory(&host->common, bytes);
	read_counters(container, false);
	uint64_t oom_kills = container->usage.oom_kills;

	const struct scope_limit limits[] = { { "MemoryMax", (uint64_t)limit },
					      { "MemorySwapMax", 0 } };
	int rc = prepare_write(host, container, limits, ARRAY_SIZE(limits));
	if (rc == 0)
		rc = cgroup_set_memory(&container->group, (uint64_t)limit);
	if (is_forbidden(rc))
		rc = set_memory_through_daemon(host, container, limit, err);
	else if (rc < 0)
		error_format(err, "cannot change the memory limit: %s", strerror(-rc));
	if (rc < 0)
		return rc;

	/* This also ends the peak that was reached under the old limit. */
	read_counters(container, true);
	if (container->usage.oom_kills != oom_kills)
		return error_set(err, EBUSY, "the sandbox did not fit its new memory limit");
	return 0;
}

int container_set_cpu(struct backend *backend, struct sandbox *sandbox, uint64_t quota_us,
		      uint64_t period_us, struct error *err)
{
	struct container *container = container_of(sandbox);
	const struct scope_limit limits[] = {
		{ "CPUQuotaPerSecUSec", quota_us * US_PER_SECOND / period_us },
		{ "CPUQuotaPeriodUSec", period_us },
	};
	int rc = prepare_write(docker_host_of(backend), container, limits, ARRAY_SIZE(limits));
	if (rc == 0)
		rc = cgroup_set_cpu(&container->group, quota_us, period_us);
	if (!is_forbidden(rc))
		return rc < 0 ? error_set(err, rc, "cannot change the CPU quota: %s", strerror(-rc))
			      : 0;
	auto_json cJSON *body = cJSON_CreateObject();
	json_add_int(body, "CpuQuota", (int64_t)quota_us);
	json_add_int(body, "CpuPeriod", (int64_t)period_us);
	return container_call(docker_host_of(backend), container->id,
			      (struct docker_call){ "POST", "/update", body }, NULL, err);
}

int container_set_pids(struct backend *backend, struct sandbox *sandbox, uint64_t count,
		       struct error *err)
{
	struct docker_host *host = docker_host_of(backend);
	struct container *container = container_of(sandbox);
	/* The cgroup counts gVisor's own threads, so there RLIMIT_NPROC does this job. */
	if (host->common.gvisor)
		return 0;
	int rc = prepare_write(host, container, &(struct scope_limit){ "TasksMax", count }, 1);
	if (rc == 0)
		rc = cgroup_set_pids(&container->group, count);
	if (!is_forbidden(rc))
		return rc < 0 ? error_set(err, rc, "cannot change the limit on processes: %s",
					  strerror(-rc))
			      : 0;
	auto_json cJSON *body = cJSON_CreateObject();
	json_add_int(body, "PidsLimit", (int64_t)count);
	return container_call(host, container->id, (struct docker_call){ "POST", "/update", body },
			      NULL, err);
}

/* The daemon logs this event for `docker kill`, `stop` and `rm`, and when it shuts down. */
static int find_kill_event(struct docker_host *host, const struct container *container, bool *found,
			   struct error *err)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	auto_free char *filter =
		xasprintf("{\"container\":[\"%s\"],\"event\":[\"kill\"]}", container->id);
	auto_buf struct buf path = { 0 };
	buf_printf(&path, "/events?since=1&until=%lld.%09ld&filters=", (long long)now.tv_sec,
		   now.tv_nsec);
	docker_escape(&path, slice_of(filter));
	auto_buf struct buf events = { 0 };
	struct docker_call call = { "GET", buf_text(&path), .bytes = &events };
	int rc = docker_call(host->docker, &call, NULL, err);
	*found = slice_trim(buf_slice(&events)).len > 0;
	return rc;
}

/* The cgroup goes with the container, so what ended it is a question for the daemon. */
static int examine(struct docker_host *host, struct container *container, struct error *err)
{
	struct docker_call wait = { "POST", "/wait", .timeout_ms = EXIT_WAIT_MS };
	if (container_call(host, container->id, wait, NULL, err) < 0) {
		container->killed = true;
		struct docker_call kill = { "POST", "/kill" };
		if (container_call(host, container->id, kill, NULL, err) == -EHOSTDOWN)
			return -EHOSTDOWN;
	}
	auto_json cJSON *details = NULL;
	int rc = container_inspect(host, container, &details, err);
	if (rc < 0)
		return rc == -ENOENT ? 0 : rc;

	const cJSON *state = json_get(details, "State");
	int64_t exit_code = container->killed ? 0 : json_get_int(state, "ExitCode", 0);
	if (exit_code == EXIT_KILLED && json_get_bool(state, "OOMKilled")) {
		container->usage.oom_kills++;
		return 0;
	}
	/* The supervisor itself only ever exits with 0 or 1. */
	if (!host->common.gvisor || exit_code <= EXIT_FAILURE || exit_code == EXIT_TERMINATED ||
	    exit_code == EXIT_UNKNOWN)
		return 0;

	/* Docker often misses the OOM of a gVisor sandbox, but it knows of each signal it sent. */
	bool signalled = false;
	rc = find_kill_event(host, container, &signalled, err);
	if (rc < 0 || signalled)
		return rc;
	if (exit_code == EXIT_KILLED)
		container->usage.oom_kills++;
	else
		container->usage.crashed = true;
	return 0;
}

int container_usage(struct backend *backend, struct sandbox *sandbox, enum usage_reading reading,
		    struct sandbox_usage *out, struct error *err)
{
	struct container *container = container_of(sandbox);
	read_counters(container, reading != READ_CPU);
	int rc = reading == READ_ENDED ? examine(docker_host_of(backend), container, err) : 0;
	*out = container->usage;
	/* gVisor's own kernel is in that peak, which so says little about the program. */
	if (docker_host_of(backend)->common.gvisor)
		out->peak_bytes = 0;
	return rc;
}

void container_kill(UNUSED struct backend *backend, struct sandbox *sandbox)
{
	struct container *container = container_of(sandbox);
	read_counters(container, false);
	container->killed = true;
	/* Without the right to send signals, end the supervisor's input: it exits at that. */
	if (container->group.version && cgroup_kill(&container->group) >= 0)
		return;
	shutdown(sandbox->fd, SHUT_WR);
	if (sandbox->direct_fd >= 0)
		shutdown(sandbox->direct_fd, SHUT_WR);
}

int container_destroy(struct backend *backend, struct sandbox *sandbox, struct error *err)
{
	struct docker_host *host = docker_host_of(backend);
	struct container *container = container_of(sandbox);
	container_kill(backend, sandbox);
	/* Docker does not finish with a container while its output waits for a reader. */
	shutdown(sandbox->fd, SHUT_RDWR);
	if (sandbox->direct_fd >= 0)
		shutdown(sandbox->direct_fd, SHUT_RDWR);
	/* Until the daemon has seen it end, a removal would start runc just to kill it again. */
	struct docker_call wait = { "POST", "/wait", .timeout_ms = EXIT_WAIT_MS };
	(void)container_call(host, container->id, wait, NULL, NULL);
	int rc = container_remove(host, container->id, err);
	container_free(host, container);
	return rc;
}

static bool is_in_use(struct docker_host *host, const char *name)
{
	MONITOR_HOLD(&host->monitor);
	for (const struct container *item = host->containers; item; item = item->next)
		if (strcmp(item->name, name) == 0)
			return true;
	return false;
}

static bool is_leftover(struct docker_host *host, const cJSON *listed)
{
	const char *launcher = json_get_text(json_get(listed, "Labels"), DOCKER_LAUNCHER_LABEL, "");
	if (strcmp(launcher, host->common.owner.launcher) != 0)
		return !owner_is_alive(launcher);
	const char *name = cJSON_GetStringValue(cJSON_GetArrayItem(json_get(listed, "Names"), 0));
	return name && name[0] == '/' && !is_in_use(host, name + 1);
}

int container_sweep(struct backend *backend, struct error *err)
{
	struct docker_host *host = docker_host_of(backend);
	docker_own_files_sweep(&host->common);
	auto_free char *filter = xasprintf("{\"label\":[\"" DOCKER_INSTANCE_LABEL "=%s\"]}",
					   host->common.owner.instance);
	auto_buf struct buf path = { 0 };
	buf_add_text(&path, "/containers/json?all=1&filters=");
	docker_escape(&path, slice_of(filter));
	auto_json cJSON *list = NULL;
	int rc = docker_call(host->docker, &(struct docker_call){ "GET", buf_text(&path) }, &list,
			     err);

	const cJSON *listed;
	cJSON_ArrayForEach(listed, list) {
		if (rc == -EHOSTDOWN || !is_leftover(host, listed))
			continue;
		int removed = container_remove(host, json_get_text(listed, "Id", ""), err);
		if (removed < 0 && removed != -EEXIST) /* that one is being removed already */
			rc = removed;
	}
	return rc;
}
