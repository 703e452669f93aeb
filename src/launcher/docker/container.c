/*
 * The daemon makes and removes containers. In between, a job's path goes straight to the
 * container's cgroup where we may, which is quicker and works while the daemon hangs.
 */
#include "launcher/docker/container.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "launcher/cgroup_usage.h"
#include "launcher/docker/image.h"

/* runc needs more to start a container than the smallest job gets. */
#define START_BYTES (16 * MIB)
#define DOCKER_MIN_BYTES ((int64_t)(6 * MIB))
#define EXIT_WAIT_MS 2000
#define EXIT_KILLED (128 + SIGKILL)

struct container {
	struct sandbox base;
	struct container *next;
	char name[96];
	struct cgroup group; /* closed if we cannot see it */
	struct sandbox_usage usage;
	bool killed;
};

static struct docker_host *host_of(struct backend *backend)
{
	return (struct docker_host *)backend;
}

static struct container *container_of(struct sandbox *sandbox)
{
	return (struct container *)sandbox;
}

/* `call.path` is what follows the container's name. */
static int call_on(struct docker_host *host, const char *name, struct docker_call call,
		   cJSON **answer, struct error *err)
{
	auto_free char *path = xasprintf("/containers/%s%s", name, call.path);
	call.path = path;
	return docker_call(host->docker, &call, answer, err);
}

static int inspect(struct docker_host *host, const struct container *container, cJSON **out,
		   struct error *err)
{
	return call_on(host, container->name, (struct docker_call){ "GET", "/json" }, out, err);
}

static int remove_named(struct docker_host *host, const char *name, struct error *err)
{
	int rc = call_on(host, name, (struct docker_call){ "DELETE", "?force=1&v=1" }, NULL, err);
	return rc == -ENOENT ? 0 : rc;
}

static struct container *enlist(struct docker_host *host)
{
	struct container *container = xcalloc(1, sizeof(*container));
	container->base =
		(struct sandbox){ .fd = -1, .cgroup = &container->group, .multiplexed = true };
	MONITOR_HOLD(&host->monitor);
	snprintf(container->name, sizeof(container->name), "cee-%.8s-%s-%lu",
		 host->common.owner.instance, host->common.owner.launcher, ++host->serial);
	container->next = host->containers;
	host->containers = container;
	return container;
}

static void forget(struct docker_host *host, struct container *container)
{
	close_fd(&container->base.fd);
	cgroup_close(&container->group);
	MONITOR_HOLD(&host->monitor);
	struct container **next = &host->containers;
	while (*next != container)
		next = &(*next)->next;
	*next = container->next;
	free(container);
}

static int define(struct docker_host *host, const struct container *container,
		  const struct sandbox_plan *plan, struct error *err)
{
	struct sandbox_image found;
	auto_json cJSON *image = NULL;
	int rc = docker_image_inspect(host->docker, plan->image->id, &found, &image, err);
	if (rc < 0)
		return rc;
	const cJSON *volumes = json_get(json_get(image, "Config"), "Volumes");
	auto_json cJSON *body = docker_container_config(&host->common, plan, volumes);
	auto_free char *path = xasprintf("/containers/create?name=%s", container->name);
	return docker_call(host->docker, &(struct docker_call){ "POST", path, body }, NULL, err);
}

static int start(struct docker_host *host, struct container *container, struct error *err)
{
	int fd = docker_attach(host->docker, container->name, err);
	if (fd < 0)
		return fd;
	container->base.fd = fd;
	int rc =
		call_on(host, container->name, (struct docker_call){ "POST", "/start" }, NULL, err);
	auto_json cJSON *details = NULL;
	if (rc == 0)
		rc = inspect(host, container, &details, err);
	if (rc < 0)
		return rc;

	pid_t pid = (pid_t)json_get_int(json_get(details, "State"), "Pid", 0);
	const char *id = json_get_text(details, "Id", NULL);
	if (pid > 0 && id && cgroup_open_pid(pid, id, &container->group) < 0)
		container->group = (struct cgroup){ 0 };
	return 0;
}

static int create(struct docker_host *host, const struct sandbox_plan *plan, struct sandbox **out,
		  struct error *err)
{
	struct container *container = enlist(host);
	struct sandbox_plan first = *plan;
	if (!host->common.gvisor)
		first.memory_bytes = MAX(plan->memory_bytes, START_BYTES);
	int rc = define(host, container, &first, err);
	if (rc == 0)
		rc = start(host, container, err);
	if (rc == 0 && first.memory_bytes != plan->memory_bytes)
		rc = container_set_memory(&host->base, &container->base, plan->memory_bytes, err);
	if (rc == 0) {
		*out = &container->base;
		return 0;
	}
	/* A daemon that is going down fails in many ways, and none of them is the job's fault. */
	if (rc != -EHOSTDOWN && remove_named(host, container->name, NULL) == -EHOSTDOWN)
		rc = -EHOSTDOWN;
	forget(host, container);
	return rc;
}

int container_create(struct backend *backend, const struct sandbox_plan *plan, struct sandbox **out,
		     struct error *err)
{
	struct docker_host *host = host_of(backend);
	int rc = create(host, plan, out, err);
	/*
	 * sudo leaves a daemon a hard RLIMIT_CORE of 0, which root in a container may not raise.
	 * The supervisor then keeps that limit, as it does on the native backend.
	 */
	if (rc != -EIO || !strstr(err->message, "rlimit type 4: operation not permitted"))
		return rc;
	host->common.core_limit_is_stuck = true;
	return create(host, plan, out, err);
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

static int update_through_daemon(struct docker_host *host, const struct container *container,
				 int64_t bytes, struct error *err)
{
	if (host->common.gvisor)
		return error_set(err, EOPNOTSUPP, "Docker cannot change a limit under gVisor");
	auto_json cJSON *body = cJSON_CreateObject();
	json_add_int(body, "Memory", MAX(bytes, DOCKER_MIN_BYTES));
	json_add_int(body, "MemorySwap", MAX(bytes, DOCKER_MIN_BYTES));
	return call_on(host, container->name, (struct docker_call){ "POST", "/update", body }, NULL,
		       err);
}

int container_set_memory(struct backend *backend, struct sandbox *sandbox, uint64_t bytes,
			 struct error *err)
{
	struct docker_host *host = host_of(backend);
	struct container *container = container_of(sandbox);
	int64_t limit = docker_container_memory(&host->common, bytes);
	read_counters(container, false);
	uint64_t oom_kills = container->usage.oom_kills;

	int rc = container->group.version ? cgroup_set_memory(&container->group, (uint64_t)limit)
					  : -EACCES;
	if (is_forbidden(rc))
		rc = update_through_daemon(host, container, limit, err);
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

int container_set_pids(struct backend *backend, struct sandbox *sandbox, uint64_t count,
		       struct error *err)
{
	struct docker_host *host = host_of(backend);
	struct container *container = container_of(sandbox);
	/* The cgroup counts gVisor's own threads, so there RLIMIT_NPROC does this job. */
	if (host->common.gvisor)
		return 0;
	int rc = container->group.version ? cgroup_set_pids(&container->group, count) : -EACCES;
	if (!is_forbidden(rc))
		return rc < 0 ? error_set(err, rc, "cannot change the limit on processes: %s",
					  strerror(-rc))
			      : 0;
	auto_json cJSON *body = cJSON_CreateObject();
	json_add_int(body, "PidsLimit", (int64_t)count);
	return call_on(host, container->name, (struct docker_call){ "POST", "/update", body }, NULL,
		       err);
}

/* The cgroup goes with the container, so what ended it is a question for the daemon. */
static int examine(struct docker_host *host, struct container *container, struct error *err)
{
	struct docker_call wait = { "POST", "/wait", .timeout_ms = EXIT_WAIT_MS };
	if (call_on(host, container->name, wait, NULL, err) < 0) {
		container->killed = true;
		struct docker_call kill = { "POST", "/kill" };
		if (call_on(host, container->name, kill, NULL, err) == -EHOSTDOWN)
			return -EHOSTDOWN;
	}
	auto_json cJSON *details = NULL;
	int rc = inspect(host, container, &details, err);
	if (rc < 0)
		return rc == -ENOENT ? 0 : rc;

	/* Docker often misses the OOM of a gVisor sandbox. */
	const cJSON *state = json_get(details, "State");
	int64_t exit_code = container->killed ? 0 : json_get_int(state, "ExitCode", 0);
	if (exit_code == EXIT_KILLED && (json_get_bool(state, "OOMKilled") || host->common.gvisor))
		container->usage.oom_kills++;
	/* The supervisor itself only ever exits with 0 or 1. */
	else if (host->common.gvisor && exit_code > EXIT_FAILURE)
		container->usage.crashed = true;
	return 0;
}

int container_usage(struct backend *backend, struct sandbox *sandbox, enum usage_reading reading,
		    struct sandbox_usage *out, struct error *err)
{
	struct container *container = container_of(sandbox);
	read_counters(container, reading != READ_CPU);
	int rc = reading == READ_ENDED ? examine(host_of(backend), container, err) : 0;
	*out = container->usage;
	/* gVisor's own kernel is in that peak, which so says little about the program. */
	if (host_of(backend)->common.gvisor)
		out->peak_bytes = 0;
	return rc;
}

void container_kill(UNUSED struct backend *backend, struct sandbox *sandbox)
{
	struct container *container = container_of(sandbox);
	read_counters(container, false);
	container->killed = true;
	/* Without the right to send signals, end the supervisor's input: it exits at that. */
	if (!container->group.version || cgroup_kill(&container->group) < 0)
		shutdown(sandbox->fd, SHUT_WR);
}

int container_destroy(struct backend *backend, struct sandbox *sandbox, struct error *err)
{
	struct docker_host *host = host_of(backend);
	struct container *container = container_of(sandbox);
	container_kill(backend, sandbox);
	/* Docker does not finish with a container while its output waits for a reader. */
	shutdown(sandbox->fd, SHUT_RDWR);
	int rc = remove_named(host, container->name, err);
	forget(host, container);
	return rc;
}

static bool is_enlisted(struct docker_host *host, const char *name)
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
	return name && name[0] == '/' && !is_enlisted(host, name + 1);
}

int container_sweep(struct backend *backend, struct error *err)
{
	struct docker_host *host = host_of(backend);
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
		int removed = remove_named(host, json_get_text(listed, "Id", ""), err);
		if (removed < 0 && removed != -EEXIST) /* that one is being removed already */
			rc = removed;
	}
	return rc;
}
