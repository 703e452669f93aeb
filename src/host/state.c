#include "host/state.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "base/folder.h"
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

/* The folder becomes root's, since the sticky bit does not hold against a folder's owner. */
static int share(int fd, const char *path, const struct account *account, struct error *err)
{
	struct stat status;
	if (fstat(fd, &status) < 0)
		return error_errno(err, "%s", path);
	if (status.st_mode & S_IWOTH)
		return error_set(err, EPERM, "anyone may write to %s; give cee a folder of its own",
				 path);
	if (fchown(fd, status.st_uid == account->uid ? 0 : (uid_t)-1, account->gid) < 0 ||
	    fchmod(fd, (status.st_mode & ALLPERMS) | S_IRWXG | S_ISVTX) < 0)
		return error_errno(err, "cannot open %s to %s", path, account->name);
	/* Until now, the account may have been able to put another in its place. */
	auto_close int again = folder_open(path, 0751, account, err);
	struct stat found;
	if (again < 0)
		return again;
	if (fstat(again, &found) < 0 || found.st_dev != status.st_dev ||
	    found.st_ino != status.st_ino)
		return error_set(err, EPERM, "%s was replaced while cee opened it", path);
	return 0;
}

/* Makes the folder, where the account may add files; the sticky bit protects those of root. */
static int open_shared(const char *setting, const char *path, const struct account *account,
		       struct error *err)
{
	auto_close int fd = folder_open(path, 0751, account, err);
	if (fd < 0)
		return error_wrap(err, fd, "%s", setting);
	if (geteuid() != 0)
		return access(path, W_OK | X_OK) < 0 ? error_errno(err, "%s: %s", setting, path)
						     : take_fd(&fd);
	int rc = check_parents(setting, path, account, err);
	if (rc < 0)
		return rc;
	rc = share(fd, path, account, err);
	return rc < 0 ? error_wrap(err, rc, "%s", setting) : take_fd(&fd);
}

int state_open(const struct settings *settings, const struct account *account, struct error *err)
{
	size_t room = sizeof((struct sockaddr_un){ 0 }.sun_path) - sizeof("/request.sock");
	if (strlen(settings->cee_run_dir) > room)
		return error_set(err, ENAMETOOLONG,
				 "%s is too long a path for sockets; set CEE_STATE_DIR or "
				 "CEE_RUN_DIR to one of at most %zu bytes",
				 settings->cee_run_dir, room);
	auto_close int fd = open_shared("CEE_STATE_DIR", settings->cee_state_dir, account, err);
	if (fd < 0)
		return fd;
	auto_close int run_fd = open_shared("CEE_RUN_DIR", settings->cee_run_dir, account, err);
	return run_fd < 0 ? run_fd : take_fd(&fd);
}

int state_private_dir(int parent_fd, const char *name, const struct account *account,
		      struct error *err)
{
	if (mkdirat(parent_fd, name, 0700) < 0 && errno != EEXIST)
		return error_errno(err, "CEE_STATE_DIR: cannot create the folder %s", name);
	if (geteuid() != 0)
		return 0;
	auto_close int fd =
		openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 && (errno == ENOTDIR || errno == ELOOP))
		return error_set(err, EPERM, "CEE_STATE_DIR: %s must be a folder, and no link",
				 name);
	if (fd < 0 || fchown(fd, account->uid, account->gid) < 0 || fchmod(fd, 0700) < 0)
		return error_errno(err, "CEE_STATE_DIR: cannot give %s to %s", name, account->name);
	return 0;
}

static int lock(const struct settings *settings, int fd, struct error *err)
{
	if (flock(fd, LOCK_EX | LOCK_NB) == 0)
		return 0;
	if (errno != EWOULDBLOCK)
		return error_errno(err, "cannot lock %s/serve.pid", settings->cee_state_dir);
	auto_buf struct buf holder = { 0 };
	io_read_all(fd, 32, &holder);
	int64_t pid = 0;
	slice_to_int(slice_trim(buf_slice(&holder)), 1, INT32_MAX, &pid);
	return error_set(err, EBUSY,
			 "CEE_STATE_DIR: %s is in use by another cee serve (pid %d); stop it, or "
			 "choose another folder",
			 settings->cee_state_dir, (int)pid);
}

int state_lock(const struct settings *settings, int state_fd, const struct account *account,
	       struct error *err)
{
	/* The account may run an instance here itself, whose file must not be taken for planted. */
	auto_close int accounts_fd =
		folder_open_file(state_fd, "serve.pid", O_RDONLY, account->uid);
	int rc = accounts_fd >= 0 && geteuid() == 0 ? lock(settings, accounts_fd, err) : 0;
	if (rc < 0)
		return rc;
	auto_close int fd = folder_claim_file(state_fd, "serve.pid", O_RDWR, 0644);
	if (fd < 0)
		return error_set(err, fd, "cannot open %s/serve.pid: %s", settings->cee_state_dir,
				 strerror(-fd));
	rc = lock(settings, fd, err);
	if (rc == 0 && (ftruncate(fd, 0) < 0 || dprintf(fd, "%d\n", (int)getpid()) < 0))
		return error_errno(err, "cannot write %s/serve.pid", settings->cee_state_dir);
	return rc < 0 ? rc : take_fd(&fd);
}

void state_set_pid(int state_fd, const char *name, pid_t pid)
{
	auto_free char *file = xasprintf("%s.pid", name);
	folder_remove(state_fd, file);
	if (pid == 0)
		return;
	/* By way of another name, so that no reader finds it empty. */
	auto_free char *draft = xasprintf("%s.new", file);
	folder_remove(state_fd, draft);
	auto_close int fd = openat(state_fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0 || dprintf(fd, "%d\n", (int)pid) < 0 ||
	    renameat(state_fd, draft, state_fd, file) < 0) {
		log_warn("cannot write %s: %s", file, strerror(errno));
		folder_remove(state_fd, draft);
	}
}
