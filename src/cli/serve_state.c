#include "cli/serve_state.h"

#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"

/* The nginx of an instance that was just killed takes a moment to let go of its port. */
#define PORT_PATIENCE_MS 500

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

static int try_bind(const struct addrinfo *address)
{
	auto_close int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int on = 1;
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    bind(fd, address->ai_addr, address->ai_addrlen) < 0)
		return -errno;
	return 0;
}

static int port_in_use(const struct settings *settings, struct error *err)
{
	return error_set(err, EADDRINUSE, "PORT: port %d on %s is already in use; choose another",
			 (int)settings->port, settings->listen_address);
}

int state_check_port(const struct settings *settings, struct error *err)
{
	auto_free char *port = xasprintf("%d", (int)settings->port);
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	struct addrinfo *address = NULL;
	int rc = getaddrinfo(settings->listen_address, port, &hints, &address);
	if (rc != 0)
		return error_set(err, EINVAL, "LISTEN_ADDRESS: %s", gai_strerror(rc));

	int64_t deadline_ms = clock_ms() + PORT_PATIENCE_MS;
	while ((rc = try_bind(address)) == -EADDRINUSE && clock_left_ms(deadline_ms) > 0)
		clock_sleep_ms(20);
	freeaddrinfo(address);

	if (rc == -EADDRINUSE)
		return port_in_use(settings, err);
	if (rc < 0)
		return error_set(err, rc,
				 "LISTEN_ADDRESS and PORT: cannot listen on %s port %s: %s",
				 settings->listen_address, port, strerror(-rc));
	return 0;
}

int state_claim_port(const struct settings *settings, struct error *err)
{
	/* An abstract name belongs to the network namespace, as the port does. */
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "cee %s %d",
		 settings->listen_address, (int)settings->port);
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&name, sizeof(name)) < 0)
		return errno == EADDRINUSE ? port_in_use(settings, err)
					   : error_errno(err, "cannot claim the port");
	int rc = state_check_port(settings, err);
	return rc < 0 ? rc : take_fd(&fd);
}
