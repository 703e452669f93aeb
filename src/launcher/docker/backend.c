/* The Docker backend, under runc or gVisor: what concerns the daemon as a whole. */
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/paths.h"
#include "launcher/docker/container.h"
#include "launcher/docker/container_create.h"
#include "launcher/docker/daemon.h"
#include "launcher/docker/image.h"
#include "launcher/docker/own_files.h"
#include "launcher/docker/uids.h"
#include "launcher/syscalls.h"

#define PING_TIMEOUT_MS 5000
/* Mostly the container's shim, and gVisor's kernel and file server. */
#define RUNC_IDLE_BYTES (8 * MIB)
#define GVISOR_IDLE_BYTES (40 * MIB)

static void close_backend(struct backend *backend)
{
	struct docker_host *host = docker_host_of(backend);
	docker_close(host->docker);
	free(host->common.supervisor_path);
	free(host->common.hosts_path);
	free(host->common.seccomp_profile);
	while (host->passwds) {
		struct image_passwd *passwd = host->passwds;
		host->passwds = passwd->next;
		buf_free(&passwd->text);
		free(passwd);
	}
	free(host);
}

/* Takes ownership of `path`. */
static int find_own_file(char *path, char **out, struct error *err)
{
	*out = realpath(path, NULL);
	int rc = *out ? 0 : error_errno(err, "cannot find %s", path);
	free(path);
	return rc;
}

static int open_backend(const struct settings *settings, struct backend **out, struct error *err)
{
	struct docker_host *host = xcalloc(1, sizeof(*host));
	host->base = (struct backend){ .ops = &docker_backend, .idle_bytes = RUNC_IDLE_BYTES };
	host->monitor = monitor_new();
	struct docker_template *common = &host->common;
	common->settings = settings;

	int rc = owner_identify(settings->cee_state_dir, &common->owner);
	if (rc < 0)
		error_format(err, "cannot read /proc: %s", strerror(-rc));
	if (rc == 0 && settings->docker_files_dir[0] != '/')
		rc = error_set(err, EINVAL, "DOCKER_FILES_DIR must be an absolute path");
	if (rc == 0)
		rc = docker_own_files_check(settings, err);
	if (rc == 0)
		rc = find_own_file(paths_helper("cee-supervisor"), &common->supervisor_path, err);
	if (rc == 0)
		rc = find_own_file(paths_data("images/hosts"), &common->hosts_path, err);
	if (rc == 0)
		rc = docker_open(settings->docker_host, &host->docker, err);
	if (rc < 0) {
		close_backend(&host->base);
		return rc;
	}
	docker_set_timeout(host->docker, (int)settings->docker_call_timeout_ms);
	*out = &host->base;
	return 0;
}

static int check_runtime(struct docker_host *host, const cJSON *info, struct error *err)
{
	struct docker_template *common = &host->common;
	struct docker_runtime runtime;
	int rc = docker_find_runtime(info, common->settings->docker_runtime, &runtime, err);
	if (rc < 0)
		return rc;
	bool gvisor = runtime.is_gvisor;
	if (common->seccomp_profile && gvisor != common->gvisor)
		return error_set(err, ENOTSUP, "Docker's runtime has changed: restart the worker");
	if (common->seccomp_profile)
		return 0;
	common->gvisor = gvisor;
	common->cgroup_v2 = strcmp(json_get_text(info, "CgroupVersion", ""), "2") == 0;
	if (gvisor) {
		host->base.idle_bytes = GVISOR_IDLE_BYTES;
		host->base.nproc = (uint32_t)common->settings->docker_pids_limit;
		host->base.oom_is_fatal = true;
		host->base.lacks_cpu_clock = true;
	}
	common->seccomp_profile = syscalls_docker_profile(gvisor);
	return 0;
}

static int vet(struct docker_host *host, struct error *err)
{
	auto_json cJSON *info = NULL;
	int rc = docker_ping(host->docker, err);
	if (rc == 0)
		rc = docker_call(host->docker, &(struct docker_call){ "GET", "/info" }, &info, err);
	if (rc == 0)
		rc = docker_refuse_snap(info, err);
	if (rc == 0)
		rc = docker_check_limits(info, err);
	if (rc == 0)
		rc = check_runtime(host, info, err);
	if (rc < 0)
		return rc;
	/* Only an answer may change this: jobs go on setting limits while the daemon is away. */
	host->uses_systemd = strcmp(json_get_text(info, "CgroupDriver", ""), "systemd") == 0;
	if (host->common.gvisor)
		return 0;
	host->remaps_uids = docker_remaps_uids(info);
	auto_own_files char *trial = NULL;
	rc = docker_own_files_make(&host->common, SLICE(""), &trial, err);
	auto_close int listening_fd = rc < 0 ? rc : docker_own_files_listen(trial, err);
	return listening_fd < 0 ? -EHOSTDOWN : 0;
}

static int check(struct backend *backend, struct error *err)
{
	struct docker_host *host = docker_host_of(backend);
	struct docker_call ping = { "GET", "/_ping",
				    .timeout_ms =
					    (int)MIN(host->common.settings->docker_call_timeout_ms,
						     PING_TIMEOUT_MS) };
	bool vetted = host->vetted;
	int rc = vetted ? docker_call(host->docker, &ping, NULL, err) : vet(host, err);
	if (rc < 0 || !vetted)
		host->vetted = rc == 0;
	return rc;
}

static int find_image(struct backend *backend, const struct language *language,
		      struct sandbox_image *out, struct error *err)
{
	struct docker_host *host = docker_host_of(backend);
	int rc = docker_image_inspect(host->docker, language->image, out, NULL, err);
	if (rc == -ENOENT)
		error_format(
			err, "the image %s is missing: run `cee images %s %s`", language->image,
			slice_starts_with(slice_of(language->image), "cee-") ? "build" : "pull",
			language->id);
	return rc;
}

static void log_progress(void *reference, const char *line)
{
	log_info("pulling %s: %s", (const char *)reference, line);
}

static int pull_image(struct backend *backend, const struct language *language, struct error *err)
{
	struct docker_host *host = docker_host_of(backend);
	return docker_image_pull(host->docker, language->image, log_progress, language->image, err);
}

const struct backend_ops docker_backend = {
	.open = open_backend,
	.close = close_backend,
	.check = check,
	.sweep = container_sweep,
	.find_image = find_image,
	.pull_image = pull_image,
	.create = container_create,
	.set_memory = container_set_memory,
	.set_cpu = container_set_cpu,
	.set_pids = container_set_pids,
	.usage = container_usage,
	.kill = container_kill,
	.destroy = container_destroy,
};
