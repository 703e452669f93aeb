#include "host/private_redis.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/folder.h"
#include "base/io.h"
#include "host/redis_log.h"
#include "host/state.h"

/* After Redis is killed, a child that was rewriting its append-only file holds the lock briefly. */
#define LOCK_WAIT_MS 3000
#define PING_TIMEOUT_MS 1000

char *private_redis_find(struct error *err)
{
	char *path = process_find("redis-server");
	if (!path)
		path = process_find("valkey-server");
	if (!path)
		error_format(err, "there is no redis-server or valkey-server on PATH: install one, "
				  "or set REDIS_URL");
	return path;
}

static char *socket_path(const struct settings *settings)
{
	return xasprintf("%s/redis.sock", settings->cee_run_dir);
}

/*
 * Locks the data folder, since two servers on one append-only file would ruin it. The descriptor
 * stays open across exec, so Redis holds the lock for as long as it runs.
 */
static int lock_data(const char *data_dir, struct error *err)
{
	auto_close int fd = open(data_dir, O_RDONLY | O_DIRECTORY); // NOLINT(android-cloexec-open)
	if (fd < 0)
		return error_errno(err, "cannot open %s", data_dir);
	int64_t deadline_ms = clock_ms() + LOCK_WAIT_MS;
	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (clock_left_ms(deadline_ms) == 0)
			return error_set(err, EBUSY, "%s is in use by another Redis", data_dir);
		clock_sleep_ms(20);
	}
	return take_fd(&fd);
}

static int exec_server(const char *program, const char *data_dir, const char *socket,
		       struct error *err)
{
	/* clang-format off */
	const char *const argv[] = {
		program,
		"--port", "0",
		"--unixsocket", socket,
		"--unixsocketperm", "600",
		"--dir", data_dir,
		"--appendonly", "yes",
		"--appendfsync", "always",
		"--save", "",
		"--maxmemory-policy", "noeviction",
		"--tcp-backlog", "4096",
		"--supervised", getenv("NOTIFY_SOCKET") ? "systemd" : "no",
		"--loglevel", "notice",
		"--logfile", "",
		NULL,
	};
	/* clang-format on */
	/* Redis refuses to start under a locale that is not installed. */
	setenv("LC_ALL", "C", 1);
	return process_exec(argv, err);
}

/* Each rewrite that a kill or a full disk cuts short leaves a copy of the data behind. */
static void remove_unfinished_copies(const char *data_dir)
{
	DIR *listing = opendir(data_dir);
	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (slice_starts_with(slice_of(entry->d_name), "temp-"))
			unlinkat(dirfd(listing), entry->d_name, 0);
	closedir(listing);
}

static int make_data_dir(const struct settings *settings, struct error *err)
{
	/* The packaged unit may write only to the data folder, which is made for it. */
	if (geteuid() != 0)
		return io_make_dirs(settings->redis_data_dir, 0700, err);
	struct account account;
	int rc = process_account(settings->cee_user, &account, err);
	auto_close int state_fd = rc < 0 ? rc : state_open(settings, &account, err);
	return state_fd < 0 ? state_fd : state_private_dir(state_fd, "redis", &account, err);
}

int private_redis_exec(const struct settings *settings, struct error *err)
{
	auto_free char *program = private_redis_find(err);
	if (!program)
		return -ENOENT;
	int rc = make_data_dir(settings, err);
	if (rc == 0)
		rc = process_drop_privileges(settings->cee_user, err);
	auto_close int lock = rc < 0 ? rc : lock_data(settings->redis_data_dir, err);
	if (lock < 0)
		return lock;
	remove_unfinished_copies(settings->redis_data_dir);
	auto_free char *socket = socket_path(settings);
	rc = redis_log_start(settings, err);
	return rc < 0 ? rc : exec_server(program, settings->redis_data_dir, socket, err);
}

bool private_redis_ready(const struct settings *settings)
{
	auto_free char *path = socket_path(settings);
	auto_close int fd = folder_connect(path, NULL);
	auto_buf struct buf answer = { 0 };
	int64_t deadline_ms = clock_ms() + PING_TIMEOUT_MS;
	return fd >= 0 && io_write_all(fd, SLICE("PING\r\n"), deadline_ms) == 0 &&
	       io_wait(fd, POLLIN, deadline_ms) == 0 && io_read_some(fd, &answer, 256) > 0 &&
	       slice_starts_with(buf_slice(&answer), "+PONG");
}
