/*
 * A socket straight to a container's supervisor, past the daemon. It listens in the container's own
 * folder (own_files.h) until the supervisor has connected, which is before any job's code runs.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Returns the listening descriptor, or a negative errno. */
int docker_socket_listen(int folder_fd, const char *name);

/*
 * The connection of the process that has this pid or this uid on the host; 0 stands for unknown.
 * -1 if the supervisor speaks on `attached_fd` without having connected, or does neither in time.
 */
int docker_socket_accept(int listening_fd, int attached_fd, pid_t pid, uid_t uid,
			 int64_t timeout_ms);
