#include "http/listeners.h"

#include <grp.h>
#include <string.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>

#include "base/alloc.h"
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

static int find_owner(const struct settings *settings, struct account *out, struct error *err)
{
	int r = process_account(settings->cee_user, out, err);
	if (r < 0 || !*settings->api_socket_group)
		return r;
	const struct group *group = getgrnam(settings->api_socket_group);
	if (!group)
		return error_set(err, EINVAL, "API_SOCKET_GROUP: there is no group \"%s\"",
				 settings->api_socket_group);
	out->gid = group->gr_gid;
	return 0;
}

static int listen_at(const char *dir, const char *name, const struct account *owner, int *out,
		     struct error *err)
{
	auto_free char *path = xasprintf("%s/%s.sock", dir, name);
	int fd = io_listen_unix(path, 0660, BACKLOG, err);
	if (fd < 0)
		return fd;
	*out = fd;
	if (lchown(path, owner->uid, owner->gid) < 0)
		return error_errno(err, "cannot set the owner of %s", path);
	return 0;
}

static int create(const struct settings *settings, struct listeners *out, struct error *err)
{
	struct account owner;
	int r = find_owner(settings, &owner, err);
	if (r == 0)
		r = io_make_dirs(settings->cee_run_dir, 0755, err);
	if (r == 0)
		r = listen_at(settings->cee_run_dir, "stream", &owner, &out->stream, err);
	if (r == 0)
		r = listen_at(settings->cee_run_dir, "request", &owner, &out->request, err);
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
