/*
 * Talking to cee-launcher, for the unprivileged processes that need sandboxes.
 *
 * The launcher's socket is a pair with no path, which the worker's master makes before it forks
 * anything. The master keeps both ends, so that either side can restart. To connect, a client
 * sends one end of a new pair through it. When that connection closes, for whatever reason, the
 * launcher destroys the client's sandboxes.
 */
#pragma once

#include "protocol/launcher_messages.h"

struct launcher_socket {
	int launcher_fd; /* every child but the launcher closes this end */
	int client_fd;
};

int launcher_socket_open(struct launcher_socket *out, struct error *err);
void launcher_socket_close(struct launcher_socket *launcher_socket);

/* One process's connection to the launcher. It is made on first use, and again after a failure. */
struct launcher_client {
	int connect_fd; /* borrowed: the `client_fd` of the launcher's socket */
	int fd;
};

void launcher_client_init(struct launcher_client *client, int client_fd);
void launcher_client_close(struct launcher_client *client);

/*
 * Answered from the launcher's memory. `out` is always filled in: a launcher that does not answer
 * within two seconds is not ready, with that as the reason.
 */
void launcher_status(struct launcher_client *client, struct launcher_status *out);

/* A whole call of LAUNCHER_CHECK_LANGUAGE. */
int launcher_check_language(struct launcher_client *client, enum sandbox_role role, const char *id,
			    int64_t timeout_ms, struct launcher_reply *out, struct error *err);

/* The two halves of a call. Between them the caller waits for `client->fd` to be readable. */
int launcher_send(struct launcher_client *client, const struct launcher_request *request,
		  struct error *err);
int launcher_receive(struct launcher_client *client, struct launcher_reply *out, int *sandbox_fd,
		     struct error *err);
