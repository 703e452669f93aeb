/* Packets on a unix socket, each with at most one descriptor. Neither function waits. */
#pragma once

#include <sys/types.h>

/* `passed_fd` is -1 for none. */
int packet_send(int fd, const void *data, size_t len, int passed_fd);
/* Returns the packet's true length, which may be more than `len`. `passed_fd` may be NULL. */
ssize_t packet_receive(int fd, void *data, size_t len, int *passed_fd);
