#include "host/state.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/log.h"

static bool may_enter(const struct stat *folder, const struct account *account)
{
	if (folder->st_uid == account->uid)
		return folder->st_mode & S_IXUSR;
	return folder->st_mode & (folder->st_gid == account->gid ? S_IXGRP : S_IXOTH);
}

static int check_parents(const char *setting, const char *path, const struct account *account,
			 struct error *err)
{
	auto_free char *parent = realpath(path, NULL);
	if (!parent)
		return error_errno(err, "%s: %s", setting, path);
	for (char *slash; (slash = strrchr(parent, '/')) != parent;) {
		*slash = '\0';
		struct stat status;
		if (stat(parent, &status) == 0 && !may_enter(&status, account))
			return error_set(err, EACCES,
					 "%s: the user %s cannot reach %s, because %s is closed to "
					 "it; choose a folder elsewhere, such as under /var/lib",
					 setting, account->name, path, parent);
	}
	return 0;
}

/* Makes the folder, where the account may add files; the sticky bit protects those of root. */
static int share_dir(const char *setting, const char *path, const struct account *account,
		     struct error *err)
{
	int rc = io_make_dirs(path, 0751, err);
	if (rc < 0)
		return error_wrap(err, rc, "%s", setting);
	if (geteuid() != 0)
		return access(path, W_OK | X_OK) < 0 ? error_errno(err, "%s: %s", setting, path)
						     : 0;

	rc = check_parents(setting, path, account, err);
	if (rc < 0)
		return rc;
	auto_close int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return error_errno(err, "%s: %s", setting, path);
	if (status.st_mode & S_IWOTH)
		return error_set(err, EPERM,
				 "%s: anyone may write to %s; give cee a folder of its own",
				 setting, path);
	if (fchown(fd, (uid_t)-1, account->gid) < 0 ||
	    fchmod(fd, (status.st_mode & ALLPERMS) | S_IRWXG | S_ISVTX) < 0)
		return error_errno(err, "%s: cannot open %s to %s", setting, path, account->name);
	return 0;
}

int state_prepare(const struct settings *settings, const struct account *account, struct error *err)
{
	size_t room = sizeof((struct sockaddr_un){ 0 }.sun_path) - sizeof("/request.sock");
	if (strlen(settings->cee_run_dir) > room)
		return error_set(err, ENAMETOOLONG,
				 "%s is too long a path for sockets; set CEE_STATE_DIR or "
				 "CEE_RUN_DIR to one of at most %zu bytes",
				 settings->cee_run_dir, room);
	int rc = share_dir("CEE_STATE_DIR", settings->cee_state_dir, account, err);
	return rc < 0 ? rc : share_dir("CEE_RUN_DIR", settings->cee_run_dir, account, err);
}

int state_private_dir(const char *path, const struct account *account, struct error *err)
{
	int rc = io_make_dirs(path, 0700, err);
	if (rc < 0 || geteuid() != 0)
		return rc;
	auto_close int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || fchown(fd, account->uid, account->gid) < 0 || fchmod(fd, 0700) < 0)
		return error_errno(err, "cannot give %s to %s", path, account->name);
	return 0;
}

int state_lock(const struct settings *settings, struct error *err)
{
	auto_free char *path = xasprintf("%s/serve.pid", settings->cee_state_dir);
	auto_close int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
	if (fd < 0)
		return error_errno(err, "cannot open %s", path);
	if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			return error_errno(err, "cannot lock %s", path);
		auto_buf struct buf holder = { 0 };
		io_read_all(fd, 32, &holder);
		struct slice pid = slice_trim(buf_slice(&holder));
		return error_set(
			err, EBUSY,
			"CEE_STATE_DIR: %s is in use by another cee serve (pid %.*s); stop "
			"it, or choose another folder",
			settings->cee_state_dir, SLICE_ARGS(pid));
	}
	if (ftruncate(fd, 0) < 0 || dprintf(fd, "%d\n", (int)getpid()) < 0)
		return error_errno(err, "cannot write %s", path);
	return take_fd(&fd);
}

void state_set_pid(const struct settings *settings, const char *name, pid_t pid)
{
	auto_free char *path = xasprintf("%s/%s.pid", settings->cee_state_dir, name);
	if (pid == 0) {
		unlink(path);
		return;
	}
	auto_free char *line = xasprintf("%d\n", (int)pid);
	struct error err;
	if (io_write_file(path, slice_of(line), 0644, &err) < 0)
		log_warn("%s", err.message);
}
