#include "launcher/client.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/packet.h"

#define STATUS_TIMEOUT_MS 2000

static int open_pair(int ends[2])
{
	return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ? -errno : 0;
}

int launcher_socket_open(struct launcher_socket *out, struct error *err)
{
	int ends[2];
	if (open_pair(ends) < 0)
		return error_errno(err, "cannot make the launcher's socket");
	*out = (struct launcher_socket){ ends[0], ends[1] };
	return 0;
}

void launcher_socket_close(struct launcher_socket *launcher_socket)
{
	close_fd(&launcher_socket->launcher_fd);
	close_fd(&launcher_socket->client_fd);
}

void launcher_client_init(struct launcher_client *client, int client_fd)
{
	*client = (struct launcher_client){ .connect_fd = client_fd, .fd = -1 };
}

void launcher_client_close(struct launcher_client *client)
{
	close_fd(&client->fd);
}

static int reconnect(struct launcher_client *client)
{
	launcher_client_close(client);
	int ends[2];
	int rc = open_pair(ends);
	if (rc < 0)
		return rc;
	client->fd = ends[0];
	rc = packet_send(client->connect_fd, "", 1, ends[1]);
	close(ends[1]);
	return rc;
}

static int lost(struct launcher_client *client, int code, struct error *err)
{
	launcher_client_close(client);
	return error_set(err, EHOSTDOWN, "the launcher is away: %s", strerror(-code));
}

int launcher_send(struct launcher_client *client, const struct launcher_request *request,
		  struct error *err)
{
	int rc = -ENOTCONN;
	if (client->fd >= 0)
		rc = packet_send(client->fd, request, sizeof(*request), -1);
	/* The other requests are about a sandbox, which was destroyed when the connection broke. */
	if (rc < 0 &&
	    (request->verb == LAUNCHER_STATUS || request->verb == LAUNCHER_ACQUIRE ||
	     request->verb == LAUNCHER_CHECK_LANGUAGE || request->verb == LAUNCHER_BEGIN_PROOF)) {
		rc = reconnect(client);
		if (rc == 0)
			rc = packet_send(client->fd, request, sizeof(*request), -1);
	}
	return rc < 0 ? lost(client, rc, err) : 0;
}

static int receive_whole(struct launcher_client *client, void *out, size_t len, int *passed_fd,
			 struct error *err)
{
	ssize_t received = packet_receive(client->fd, out, len, passed_fd);
	if (received != (ssize_t)len)
		return lost(client, received < 0 ? (int)received : -ECONNRESET, err);
	return 0;
}

int launcher_receive(struct launcher_client *client, struct launcher_reply *out, int *sandbox_fd,
		     struct error *err)
{
	int rc = receive_whole(client, out, sizeof(*out), sandbox_fd, err);
	if (rc == 0 && out->code < 0)
		return error_set(err, out->code, "%s", out->error.message);
	return rc;
}

int launcher_check_language(struct launcher_client *client, enum sandbox_role role, const char *id,
			    int64_t timeout_ms, struct launcher_reply *out, struct error *err)
{
	struct launcher_request request = { .verb = LAUNCHER_CHECK_LANGUAGE, .role = role };
	LAUNCHER_COPY_TEXT(request.language, id);
	int64_t deadline_ms = clock_ms() + timeout_ms;
	/* Try twice: the launcher may be closing the connection over the last request. */
	for (bool first = true;; first = false) {
		int rc = launcher_send(client, &request, err);
		if (rc < 0)
			return rc;
		rc = io_wait(client->fd, POLLIN, deadline_ms);
		if (rc < 0)
			return lost(client, rc, err);
		rc = launcher_receive(client, out, NULL, err);
		if (client->fd >= 0 || !first)
			return rc;
	}
}

static int ask_status(struct launcher_client *client, struct launcher_status *out,
		      struct error *err)
{
	int rc = launcher_send(client, &(struct launcher_request){ .verb = LAUNCHER_STATUS }, err);
	if (rc < 0)
		return rc;
	rc = io_wait(client->fd, POLLIN, clock_ms() + STATUS_TIMEOUT_MS);
	return rc < 0 ? lost(client, rc, err) : receive_whole(client, out, sizeof(*out), NULL, err);
}

void launcher_status(struct launcher_client *client, struct launcher_status *out)
{
	struct error err;
	if (ask_status(client, out, &err) < 0) {
		memset(out, 0, sizeof(*out));
		snprintf(out->reason, sizeof(out->reason), "%.*s", (int)sizeof(out->reason) - 1,
			 err.message);
	}
}
