/*
 * The native backend: namespaces, control groups and seccomp, with no daemon. It runs as root in
 * the launcher, and trusts the settings and the files in NATIVE_ROOTFS_DIR.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/paths.h"
#include "config/language.h"
#include "launcher/native/rootfs.h"
#include "launcher/native/sandbox.h"
#include "launcher/syscalls.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U /* Linux 6.3 */
#endif

#define IDLE_BYTES MIB
#define MAX_SUPERVISOR_BYTES (64 * MIB)

static int native_find_image(struct backend *backend, const struct language *language,
			     struct sandbox_image *out, struct error *err)
{
	auto_rootfs struct rootfs root = { 0 };
	int rc = rootfs_load(native_of(backend)->settings, language->image, &root, err);
	auto_free char *files = rc < 0 ? NULL : xasprintf("%s/" ROOTFS_FILES, root.folder);
	if (files && access(files, F_OK) < 0)
		rc = error_errno(err, "run `cee images export %s` to restore %s", language->id,
				 files);
	if (rc < 0)
		return -ENOENT; /* one damaged root must not take the other languages with it */
	(void)snprintf(out->id, sizeof(out->id), "%s", root.id);
	(void)snprintf(out->version, sizeof(out->version), "%s", root.version);
	return 0;
}

/* A sealed copy: no path of the host's enters a sandbox, and an upgrade changes nothing. */
static int load_supervisor(struct native *native, struct error *err)
{
	auto_free char *path = paths_helper("cee-supervisor");
	auto_buf struct buf program = { 0 };
	int rc = io_read_file(path, MAX_SUPERVISOR_BYTES, &program, err);
	if (rc < 0)
		return rc;
	int fd = memfd_create("cee-supervisor", MFD_CLOEXEC | MFD_ALLOW_SEALING | MFD_EXEC);
	if (fd < 0 && errno == EINVAL)
		fd = memfd_create("cee-supervisor", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	native->supervisor_fd = fd;
	if (fd < 0 || io_write_all(fd, buf_slice(&program), 0) < 0 || fchmod(fd, 0555) < 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
		return error_errno(err, "cannot hold %s in memory", path);
	return 0;
}

/* Finds at start-up what would otherwise fail every job. */
static int try_host(struct native *native, struct error *err)
{
	if (close_range(~0U, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
		return error_set(err, ENOTSUP, "it needs Linux 5.11 or later");
	auto_close int overlay = (int)syscall(SYS_fsopen, "overlay", 1 /* FSOPEN_CLOEXEC */);
	if (overlay < 0)
		return error_errno(err, "it needs overlayfs and the right to mount");
	int rc = cgroup_open_delegated(&native->parent);
	if (rc < 0)
		return error_set(err, EIO,
				 "cannot use the memory, cpu and pids cgroup controllers: %s",
				 strerror(-rc));
	return native_sandbox_try_limits(native, err);
}

static int set_up(struct native *native, struct error *err)
{
	if (geteuid() != 0)
		return error_set(err, EPERM, "it must be started as root");
	int rc = owner_identify(native->settings->cee_state_dir, &native->owner);
	if (rc < 0)
		return error_set(err, rc, "cannot identify this process: %s", strerror(-rc));
	rc = syscalls_compile_filter(&native->filter);
	if (rc < 0)
		return error_set(err, rc, "cannot build the seccomp filter: %s", strerror(-rc));
	rc = load_supervisor(native, err);
	return rc < 0 ? rc : try_host(native, err);
}

static void native_close(struct backend *backend)
{
	struct native *native = native_of(backend);
	native_sandbox_retry_stuck(native);
	cgroup_close(&native->parent);
	close_fd(&native->supervisor_fd);
	free(native->filter.filter);
	pthread_mutex_destroy(&native->stuck_lock);
	free(native);
}

static int native_open(const struct settings *settings, struct backend **out, struct error *err)
{
	struct native *native = xcalloc(1, sizeof(*native));
	native->base = (struct backend){ .ops = &native_backend, .idle_bytes = IDLE_BYTES };
	native->settings = settings;
	native->supervisor_fd = -1;
	pthread_mutex_init(&native->stuck_lock, NULL);
	int rc = set_up(native, err);
	if (rc < 0) {
		native_close(&native->base);
		return error_wrap(err, rc, "the native backend cannot run here");
	}
	*out = &native->base;
	return 0;
}

/* There is no daemon that could be away. */
static int native_check(UNUSED struct backend *backend, UNUSED struct error *err)
{
	return 0;
}

const struct backend_ops native_backend = {
	.open = native_open,
	.close = native_close,
	.check = native_check,
	.sweep = native_sandbox_sweep,
	.find_image = native_find_image,
	.create = native_sandbox_create,
	.set_memory = native_sandbox_set_memory,
	.set_cpu = native_sandbox_set_cpu,
	.set_pids = native_sandbox_set_pids,
	.usage = native_sandbox_usage,
	.kill = native_sandbox_kill,
	.destroy = native_sandbox_destroy,
};
