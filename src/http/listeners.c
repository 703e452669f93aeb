#include "http/listeners.h"

#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "base/alloc.h"
#include "base/folder.h"
#include "base/io.h"
#include "base/process.h"

/* nginx answers 502 at once when a backlog is full. */
#define BACKLOG 4096

void listeners_close(struct listeners *listeners)
{
	close_fd(&listeners->request);
	close_fd(&listeners->stream);
}

/* Returns how many descriptors systemd passed. */
static int inherit(struct listeners *out, struct error *err)
{
	auto_strv struct strv names = { 0 };
	int count = sd_listen_fds_with_names(1, &names.items);
	if (count < 0)
		return error_set(err, count, "cannot take systemd's sockets: %s", strerror(-count));
	names.count = (size_t)count;
	for (int i = 0; i < count; i++) {
		int fd = SD_LISTEN_FDS_START + i;
		if (sd_is_socket_unix(fd, SOCK_STREAM, 1, NULL, 0) <= 0)
			return error_set(err, EINVAL,
					 "systemd's socket \"%s\" is no listening unix socket",
					 names.items[i]);
		if (strcmp(names.items[i], "request") == 0)
			out->request = fd;
		else if (strcmp(names.items[i], "stream") == 0)
			out->stream = fd;
	}
	if (count && (out->request < 0 || out->stream < 0))
		return error_set(
			err, EINVAL,
			"systemd must pass two sockets, with FileDescriptorName=request and "
			"FileDescriptorName=stream");
	return count;
}

static int find_group(const struct settings *settings, gid_t *out, struct error *err)
{
	if (!*settings->api_socket_group)
		return 0;
	const struct group *group = getgrnam(settings->api_socket_group);
	if (!group)
		return error_set(err, EINVAL, "API_SOCKET_GROUP: there is no group \"%s\"",
				 settings->api_socket_group);
	*out = group->gr_gid;
	return 0;
}

/* CEE_RUN_DIR, opened, and who is to own the sockets in it. */
struct socket_folder {
	const char *path;
	int fd;
	struct account owner;
};

static int listen_at(const struct socket_folder *folder, const char *name, int *out,
		     struct error *err)
{
	auto_free char *path = xasprintf("%s/%s.sock", folder->path, name);
	const char *file_name = strrchr(path, '/') + 1;
	folder_remove(folder->fd, file_name);
	auto_free char *pinned_path = xasprintf("/proc/self/fd/%d/%s.sock", folder->fd, name);
	/* CEE_USER may be able to move a folder of its own, so root binds in the one it opened. */
	struct stat status;
	bool movable = geteuid() == 0 && (fstat(folder->fd, &status) < 0 || status.st_uid != 0);
	int fd = io_listen_unix(movable ? pinned_path : path, 0660, BACKLOG, err);
	if (fd < 0)
		return movable ? error_wrap(err, fd, "%s", path) : fd;
	*out = fd;
	auto_close int file = folder_open_socket(folder->fd, file_name);
	if (file < 0)
		return error_set(err, file, "%s was replaced as soon as it was made", path);
	if (fchownat(file, "", folder->owner.uid, folder->owner.gid, AT_EMPTY_PATH) < 0)
		return error_errno(err, "cannot set the owner of %s", path);
	return 0;
}

static int create(const struct settings *settings, struct listeners *out, struct error *err)
{
	struct account account;
	int r = process_account(settings->cee_user, &account, err);
	if (r < 0)
		return r;
	auto_close int fd = folder_open(settings->cee_run_dir, 0755, &account, err);
	if (fd < 0)
		return error_wrap(err, fd, "CEE_RUN_DIR");
	struct socket_folder folder = { settings->cee_run_dir, fd, account };
	r = find_group(settings, &folder.owner.gid, err);
	if (r == 0)
		r = listen_at(&folder, "stream", &out->stream, err);
	if (r == 0)
		r = listen_at(&folder, "request", &out->request, err);
	return r;
}

int listeners_open(const struct settings *settings, struct listeners *out, struct error *err)
{
	*out = (struct listeners){ -1, -1 };
	int r = inherit(out, err);
	if (r == 0)
		r = create(settings, out, err);
	if (r >= 0 && (io_set_nonblocking(out->request, true) < 0 ||
		       io_set_nonblocking(out->stream, true) < 0))
		r = error_errno(err, "cannot make the sockets non-blocking");
	if (r < 0)
		listeners_close(out);
	return r < 0 ? r : 0;
}
