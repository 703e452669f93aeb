#include "launcher/native/sandbox.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "config/language.h"
#include "launcher/cgroup/cgroup_usage.h"
#include "launcher/native/clone.h"
#include "launcher/native/jail.h"
#include "launcher/native/rootfs.h"

#define REAP_TIMEOUT_MS 10000

struct native_sandbox {
	struct sandbox base;
	/* Of its control group: "cee.INSTANCE.LAUNCHER.NUMBER". */
	char name[112];
	struct cgroup cgroup;
	int pidfd;
	/* What the process runs on until it has become the supervisor. */
	void *start_stack;
	/* Holds the lock that keeps an export from removing the root. */
	int folder_fd;
	struct native_sandbox *next_stuck;
};

static struct native_sandbox *native_sandbox_of(struct sandbox *base)
{
	return (struct native_sandbox *)base;
}

static int cgroup_error(struct error *err, int rc, const char *action)
{
	return rc < 0 ? error_set(err, EIO, "cannot %s: %s", action, strerror(-rc)) : 0;
}

static int make_cgroup(struct native *native, struct native_sandbox *sandbox, uint64_t memory_bytes,
		       struct error *err)
{
	const struct settings *settings = native->settings;
	(void)snprintf(sandbox->name, sizeof(sandbox->name), "cee.%s.%s.%llu",
		       native->owner.instance, native->owner.launcher,
		       atomic_fetch_add(&native->made, 1));
	int rc = cgroup_create(&native->parent, sandbox->name, &sandbox->cgroup);
	if (rc < 0)
		return cgroup_error(err, rc, "make a control group");
	rc = cgroup_set_memory(&sandbox->cgroup, memory_bytes);
	if (rc < 0)
		return cgroup_error(err, rc, "limit memory and swap");
	rc = cgroup_set_cpu(&sandbox->cgroup, (uint64_t)settings->docker_cpu_quota,
			    (uint64_t)settings->docker_cpu_period);
	if (rc < 0)
		return cgroup_error(err, rc, "apply DOCKER_CPU_QUOTA and DOCKER_CPU_PERIOD");
	rc = cgroup_set_pids(&sandbox->cgroup, (uint64_t)settings->docker_pids_limit);
	return cgroup_error(err, rc, "apply DOCKER_PIDS_LIMIT");
}

/* Adds the lines of the image's file that do not start with `omit`. The image may lack it. */
static void read_accounts(int root_fd, const char *path, const char *omit, struct buf *out)
{
	struct open_how how = { .flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	auto_close int fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	auto_buf struct buf text = { 0 };
	if (fd < 0 || io_read_all(fd, MIB, &text) < 0)
		return;
	struct slice line;
	for (struct slice rest = buf_slice(&text); slice_split(&rest, '\n', &line);)
		if (!slice_starts_with(line, omit))
			buf_printf(out, "%.*s\n", SLICE_ARGS(line));
}

static int start_supervisor(struct native *native, struct native_sandbox *sandbox,
			    const struct sandbox_plan *plan, const struct rootfs *root,
			    struct error *err)
{
	sandbox->folder_fd = open(root->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (sandbox->folder_fd < 0 || flock(sandbox->folder_fd, LOCK_SH | LOCK_NB) < 0)
		return error_errno(err, "cannot use %s", root->folder);
	auto_close int files = openat(sandbox->folder_fd, ROOTFS_FILES, O_PATH | O_CLOEXEC);
	auto_buf struct buf passwd = { 0 };
	auto_buf struct buf group = { 0 };
	read_accounts(files, "etc/passwd", JAIL_USER ":", &passwd);
	read_accounts(files, "etc/group", JAIL_GROUP ":", &group);

	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket");
	sandbox->base.fd = ends[0];
	auto_close int inner = ends[1];
	sandbox->start_stack = xreallocarray(NULL, CLONE_STACK_BYTES, 1);
	char *const no_env[] = { NULL };
	const struct jail_plan jail = {
		.folder = root->folder,
		.env = root->env.count ? root->env.items : no_env,
		.passwd = buf_slice(&passwd),
		.group = buf_slice(&group),
		.tmpfs_bytes = plan->tmpfs_bytes,
		.scratch_bytes = plan->scratch_bytes,
		.uid_base = (uid_t)native->settings->native_uid_base,
		.cgroup = &sandbox->cgroup,
		.filter = &native->filter,
		.supervisor_fd = native->supervisor_fd,
		.stream_fd = inner,
		.stack = sandbox->start_stack,
		.start_timeout_ms = native->settings->docker_call_timeout_ms,
	};
	int rc = jail_start(&jail, &sandbox->pidfd, err);
	if (rc == 0)
		free(TAKE_PTR(sandbox->start_stack));
	return rc;
}

void native_sandbox_kill(UNUSED struct backend *backend, struct sandbox *base)
{
	struct native_sandbox *sandbox = native_sandbox_of(base);
	if (sandbox->pidfd < 0)
		return;
	jail_kill(sandbox->pidfd);
	/* Pid 1 would end the others, but only after its turn among them under the CPU quota. */
	(void)cgroup_kill(&sandbox->cgroup);
}

/* Frees a killed sandbox once its processes are gone, or leaves it for a later sweep. */
static int dismantle(struct native *native, struct native_sandbox *sandbox, int64_t deadline_ms)
{
	int rc = sandbox->pidfd >= 0 ? jail_reap(sandbox->pidfd, deadline_ms) : 0;
	if (rc == 0) {
		close_fd(&sandbox->pidfd);
		close_fd(&sandbox->folder_fd);
		cgroup_close(&sandbox->cgroup);
		rc = cgroup_remove(&native->parent, sandbox->name);
	}
	if (rc == 0) {
		free(sandbox->start_stack);
		free(sandbox);
		return 0;
	}
	pthread_mutex_lock(&native->stuck_lock);
	sandbox->next_stuck = native->stuck;
	native->stuck = sandbox;
	pthread_mutex_unlock(&native->stuck_lock);
	return rc;
}

int native_sandbox_destroy(struct backend *backend, struct sandbox *base, struct error *err)
{
	native_sandbox_kill(backend, base);
	close_fd(&base->fd);
	int rc = dismantle(native_of(backend), native_sandbox_of(base),
			   clock_ms() + REAP_TIMEOUT_MS);
	return cgroup_error(err, rc, "remove a killed sandbox yet");
}

static struct native_sandbox *new_sandbox(void)
{
	struct native_sandbox *sandbox = xcalloc(1, sizeof(*sandbox));
	sandbox->base.fd = sandbox->pidfd = sandbox->folder_fd = -1;
	sandbox->base.cgroup = &sandbox->cgroup;
	return sandbox;
}

int native_sandbox_create(struct backend *backend, const struct sandbox_plan *plan,
			  struct sandbox **out, struct error *err)
{
	struct native *native = native_of(backend);
	auto_rootfs struct rootfs root = { 0 };
	int rc = rootfs_load(native->settings, plan->language->image, &root, err);
	if (rc < 0)
		return rc;
	struct native_sandbox *sandbox = new_sandbox();
	rc = make_cgroup(native, sandbox, plan->memory_bytes, err);
	if (rc == 0)
		rc = start_supervisor(native, sandbox, plan, &root, err);
	if (rc < 0)
		(void)native_sandbox_destroy(backend, &sandbox->base, NULL);
	else
		*out = &sandbox->base;
	return rc;
}

int native_sandbox_set_memory(UNUSED struct backend *backend, struct sandbox *base, uint64_t bytes,
			      struct error *err)
{
	int rc = cgroup_set_memory(base->cgroup, bytes);
	/* Reading it ends the peak that was reached under the old limit. */
	(void)cgroup_memory(base->cgroup, &(struct cgroup_memory){ 0 });
	return cgroup_error(err, rc, "change the memory limit");
}

int native_sandbox_set_cpu(UNUSED struct backend *backend, struct sandbox *base, uint64_t quota_us,
			   uint64_t period_us, struct error *err)
{
	return cgroup_error(err, cgroup_set_cpu(base->cgroup, quota_us, period_us),
			    "change the CPU quota");
}

int native_sandbox_set_pids(UNUSED struct backend *backend, struct sandbox *base, uint64_t count,
			    struct error *err)
{
	return cgroup_error(err, cgroup_set_pids(base->cgroup, count),
			    "change the limit on processes");
}

int native_sandbox_usage(UNUSED struct backend *backend, struct sandbox *base,
			 enum usage_reading reading, struct sandbox_usage *out, struct error *err)
{
	return cgroup_error(err, cgroup_read_usage(base->cgroup, reading != READ_CPU, out),
			    "read the sandbox's usage");
}

int native_sandbox_try_limits(struct native *native, struct error *err)
{
	struct native_sandbox *sandbox = new_sandbox();
	int rc = make_cgroup(native, sandbox, (uint64_t)native->settings->docker_memory_limit, err);
	(void)native_sandbox_destroy(&native->base, &sandbox->base, NULL);
	return rc;
}

void native_sandbox_retry_stuck(struct native *native)
{
	pthread_mutex_lock(&native->stuck_lock);
	struct native_sandbox *sandbox = TAKE_PTR(native->stuck);
	pthread_mutex_unlock(&native->stuck_lock);
	while (sandbox) {
		struct native_sandbox *next = sandbox->next_stuck;
		(void)dismantle(native, sandbox, clock_ms());
		sandbox = next;
	}
}

/* A dead launcher's sandboxes die with it, so it leaves little but their empty control groups. */
int native_sandbox_sweep(struct backend *backend, struct error *err)
{
	struct native *native = native_of(backend);
	native_sandbox_retry_stuck(native);
	struct dirent **entries;
	int count = scandirat(native->parent.dir[0], ".", &entries, NULL, NULL);
	if (count < 0)
		return error_errno(err, "cannot list the control groups");
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		auto_cgroup struct cgroup orphan = { 0 };
		if (owner_left_behind(&native->owner, "cee.", name) &&
		    cgroup_remove(&native->parent, name) == -EBUSY &&
		    cgroup_open_child(&native->parent, name, &orphan) == 0)
			(void)cgroup_kill(&orphan);
		free(entries[i]);
	}
	free(entries);
	return 0;
}
