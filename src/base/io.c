#include "base/io.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "base/clock.h"

#define READ_BYTES (64 * KIB)

int io_wait(int fd, short events, int64_t deadline_ms)
{
	struct pollfd watch = { .fd = fd, .events = events };
	int ready;
	do
		ready = poll(&watch, 1, deadline_ms ? clock_left_ms(deadline_ms) : -1);
	while (ready < 0 && errno == EINTR);
	if (ready < 0)
		return -errno;
	return ready ? 0 : -ETIMEDOUT;
}

int io_write_all(int fd, struct slice bytes, int64_t deadline_ms)
{
	while (bytes.len) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data, bytes.len));
		if (written >= 0) {
			slice_skip(&bytes, (size_t)written);
			continue;
		}
		int r = errno == EAGAIN ? io_wait(fd, POLLOUT, deadline_ms) : -errno;
		if (r < 0)
			return r;
	}
	return 0;
}

ssize_t io_read_some(int fd, struct buf *out, size_t count)
{
	ssize_t len = TEMP_FAILURE_RETRY(read(fd, buf_reserve(out, count), count));
	if (len < 0)
		return -errno;
	buf_commit(out, (size_t)len);
	return len;
}

int io_read_all(int fd, size_t max_bytes, struct buf *out)
{
	size_t start = out->len;
	for (;;) {
		ssize_t len =
			io_read_some(fd, out, max_bytes < READ_BYTES ? max_bytes + 1 : READ_BYTES);
		if (len <= 0)
			return (int)len;
		if (out->len - start > max_bytes)
			return -EFBIG;
	}
}

int io_set_nonblocking(int fd, bool nonblocking)
{
	int flags = fcntl(fd, F_GETFL);
	if (flags < 0 ||
	    fcntl(fd, F_SETFL, nonblocking ? flags | O_NONBLOCK : flags & ~O_NONBLOCK) < 0)
		return -errno;
	return 0;
}

int io_read_file(const char *path, size_t max_bytes, struct buf *out, struct error *err)
{
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_errno(err, "cannot open %s", path);
	int r = io_read_all(fd, max_bytes, out);
	if (r == -EFBIG)
		return error_set(err, r, "%s is larger than %zu bytes", path, max_bytes);
	return r < 0 ? error_set(err, r, "cannot read %s: %s", path, strerror(-r)) : 0;
}

int io_write_file(const char *path, struct slice bytes, mode_t mode, struct error *err)
{
	auto_free char *temporary = xasprintf("%s.XXXXXX", path);
	auto_close int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return error_errno(err, "cannot create %s", path);
	int r = io_write_all(fd, bytes, 0);
	if (r == 0 && (fchmod(fd, mode) < 0 || rename(temporary, path) < 0))
		r = -errno;
	if (r == 0)
		return 0;
	unlink(temporary);
	return error_set(err, r, "cannot write %s: %s", path, strerror(-r));
}

static int make_dir(const char *path, mode_t mode, struct error *err)
{
	/* chmod() restores the bits of `mode` that the umask took away. */
	if (mkdir(path, mode) == 0 && chmod(path, mode) == 0)
		return 0;
	int code = errno;
	struct stat status;
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return 0;
	return error_set(err, code, "cannot create the folder %s: %s", path, strerror(code));
}

int io_make_dirs(const char *path, mode_t mode, struct error *err)
{
	for (size_t i = 1; i < strlen(path); i++) {
		if (path[i] != '/' || !path[i + 1])
			continue;
		auto_free char *parent = slice_dup((struct slice){ path, i });
		int r = make_dir(parent, 0755, err);
		if (r < 0)
			return r;
	}
	return make_dir(path, mode, err);
}

static int open_unix(const char *path, int flags, struct sockaddr_un *address, struct error *err)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (strlen(path) >= sizeof(address->sun_path))
		return error_set(err, ENAMETOOLONG, "the socket path %s is longer than %zu bytes",
				 path, sizeof(address->sun_path) - 1);
	memcpy(address->sun_path, path, strlen(path));
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
	return fd < 0 ? error_errno(err, "cannot make a socket for %s", path) : fd;
}

int io_listen_unix(const char *path, mode_t mode, int backlog, struct error *err)
{
	struct sockaddr_un address;
	auto_close int fd = open_unix(path, 0, &address, err);
	if (fd < 0)
		return fd;
	unlink(path);
	/* Set the mode by umask: chmod() would follow a link swapped in for the socket. */
	mode_t mask = umask(~mode & 0777);
	int bound = bind(fd, (struct sockaddr *)&address, sizeof(address));
	umask(mask);
	if (bound < 0 || listen(fd, backlog) < 0)
		return error_errno(err, "cannot listen on %s", path);
	return take_fd(&fd);
}

int io_connect_unix(const char *path, struct error *err)
{
	struct sockaddr_un address;
	auto_close int fd = open_unix(path, SOCK_NONBLOCK, &address, err);
	if (fd < 0)
		return fd;
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return error_errno(err, "cannot connect to %s", path);
	return take_fd(&fd);
}
