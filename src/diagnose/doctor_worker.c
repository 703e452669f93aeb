/* The doctor's checks of what a worker needs (cgroups, Docker, images), and of the live workers. */
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/json.h"
#include "diagnose/doctor_checks.h"
#include "diagnose/verifier.h"
#include "launcher/client.h"
#include "launcher/docker/client.h"
#include "launcher/docker/daemon.h"
#include "launcher/spawn.h"
#include "store/queue/workers.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

/* The controllers that are on, as /proc/self/cgroup lists them for v1: "4:cpu,cpuacct:/". */
static void read_v1_controllers(struct strv *out)
{
	auto_buf struct buf text = { 0 };
	io_read_file("/proc/self/cgroup", 64 * KIB, &text, NULL);
	struct slice rest = buf_slice(&text);
	for (struct slice line, number, names; slice_split(&rest, '\n', &line);)
		if (slice_split(&line, ':', &number) && slice_split(&line, ':', &names))
			strv_split(out, names, ',');
}

void doctor_check_cgroups(struct doctor *doctor)
{
	struct statfs mount;
	bool v2 = statfs(CGROUP_ROOT, &mount) == 0 && mount.f_type == CGROUP2_SUPER_MAGIC;
	auto_strv struct strv present = { 0 };
	auto_buf struct buf text = { 0 };
	if (!v2)
		read_v1_controllers(&present);
	else if (io_read_file(CGROUP_ROOT "/cgroup.controllers", KIB, &text, NULL) == 0)
		strv_split(&present, buf_slice(&text), ' ');

	static const char *const needed[] = { "memory", "cpu", "pids" };
	size_t faults = doctor->faults;
	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		if (!strv_contains(&present, needed[i]))
			doctor_fault(
				doctor,
				"boot with cgroup_enable=memory and without cgroup_disable; in "
				"a container, have the host delegate the controller",
				"the %s controller is missing", needed[i]);
	if (doctor->faults == faults)
		doctor_ok(doctor, "v%d, with memory, cpu and pids", v2 ? 2 : 1);
}

static void check_daemon(struct doctor *doctor, const cJSON *info)
{
	struct error err;
	size_t faults = doctor->faults;
	if (docker_check_limits(info, &err) < 0)
		doctor_fault(doctor, "run the daemon as root, with all cgroup controllers", "%s",
			     err.message);
	if (docker_refuse_snap(info, &err) < 0)
		doctor_fault(doctor, "snap remove docker && apt install docker.io", "%s",
			     err.message);
	struct docker_runtime runtime;
	if (docker_find_runtime(info, doctor->settings->docker_runtime, &runtime, &err) < 0)
		doctor_fault(doctor, "do that in /etc/docker/daemon.json, or unset DOCKER_RUNTIME",
			     "%s", err.message);
	else if (doctor->faults == faults)
		doctor_ok(doctor, "version %s at %s, with %s",
			  json_get_text(info, "ServerVersion", "unknown"),
			  doctor->settings->docker_host, runtime.name);
}

void doctor_check_docker(struct doctor *doctor)
{
	if (doctor->settings->sandbox_backend == BACKEND_NATIVE) {
		doctor_skip(doctor, "the native backend runs without it");
		return;
	}
	struct error err;
	struct docker *docker = NULL;
	auto_json cJSON *info = NULL;
	const struct docker_call call = { .method = "GET", .path = "/info", .timeout_ms = 30000 };
	if (docker_open(doctor->settings->docker_host, &docker, &err) < 0 ||
	    docker_call(docker, &call, &info, &err) < 0)
		doctor_fault(doctor,
			     "systemctl start docker, or correct DOCKER_HOST; on a host without a "
			     "worker, set APP_MODE=api",
			     "%s", err.message);
	else
		check_daemon(doctor, info);
	docker_close(docker);
}

/* The doctor's last job may run on another host, so this one starts a sandbox of its own. */
static bool try_sandbox(struct doctor *doctor, struct launcher_client *client,
			const struct language *language)
{
	auto_result struct job_result result = { 0 };
	struct executor executor = { client, doctor->settings, language };
	auto_free char *why = verify_command(&executor, ":", &result);
	if (!why)
		return true;
	auto_free char *remedy = xasprintf("mend that; cee verify %s tries again", language->id);
	doctor_fault(doctor, remedy, "no sandbox of %s starts on this host: %s", language->id, why);
	return false;
}

static void report_images(struct doctor *doctor, struct launcher_client *client,
			  const struct launcher_status *status)
{
	auto_strv struct strv ids = { 0 };
	for (size_t i = 0; i < status->language_count; i++) {
		if (!status->languages[i].available)
			continue;
		if (!ids.count && !try_sandbox(doctor, client, &doctor->languages.items[i]))
			return;
		strv_add(&ids, status->languages[i].id);
	}
	auto_free char *list = strv_join(&ids, ", ");
	if (ids.count)
		doctor_ok(doctor, "%zu of %zu languages: %s", ids.count, doctor->languages.count,
			  list);
	else if (doctor->settings->sandbox_backend == BACKEND_NATIVE)
		doctor_fault(doctor, "cee images build python && cee images export python",
			     "no language has a root in %s", doctor->settings->native_rootfs_dir);
	else
		doctor_fault(doctor, "cee images build python", "no language has an image");
}

void doctor_check_images(struct doctor *doctor)
{
	if (!doctor->languages.count) {
		doctor_skip(doctor, "there are no languages to look for");
		return;
	}
	struct error err;
	struct launcher_private launcher;
	if (launcher_start_private(doctor->settings, &doctor->languages, &launcher, &err) < 0) {
		doctor_fault(doctor, "mend the faults above, or correct SANDBOX_BACKEND",
			     "sandboxes cannot be made: %s", err.message);
		return;
	}
	struct launcher_client client;
	launcher_client_init(&client, launcher.client_fd);
	auto_free struct launcher_status *status = xcalloc(1, sizeof(*status));
	launcher_status(&client, status);
	report_images(doctor, &client, status);
	launcher_client_close(&client);
	launcher_stop_private(&launcher);
}

static void report_worker(struct doctor *doctor, const struct live_worker *worker)
{
	const cJSON *language;
	cJSON_ArrayForEach(language, worker->withdrawn_languages)
		doctor_fault(doctor,
			     "on that host, build or export the image again, or correct "
			     "languages.json; the worker notices a mended image by itself",
			     "%s has withdrawn %s: %s", worker->id, language->string,
			     language->valuestring);
	if (!worker->ready && !worker->withdrawn_languages->child)
		doctor_fault(doctor, "run cee doctor on that host", "%s takes no jobs: %s",
			     worker->id, worker->reason);
}

void doctor_check_workers(struct doctor *doctor)
{
	struct error err;
	auto_store struct store *store = NULL;
	auto_workers struct workers workers = { 0 };
	if (store_open(doctor->settings, &store, &err) < 0 ||
	    store_get_workers(store, &workers, &err) < 0 || workers.count == 0) {
		doctor_skip(doctor, "Redis names none");
		return;
	}
	size_t faults = doctor->faults;
	for (size_t i = 0; i < workers.count; i++)
		report_worker(doctor, &workers.items[i]);
	if (doctor->faults == faults)
		doctor_ok(doctor, "%zu alive and ready, with no language withdrawn", workers.count);
}
