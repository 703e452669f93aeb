/*
 * Under runc, stdin and stdout lead through the Docker daemon, which is slow and cannot pass on a
 * descriptor. So the launcher offers a socket as well, and each job's slot uses one of the two.
 */
#pragma once

#include "base/slice.h"

/*
 * Connects, sends `greeting`, and returns the socket, or -1 if none is offered. No program has run
 * yet, and none can connect later.
 */
int direct_socket_open(struct slice greeting);
/* Once it is readable: if the slot has written to it, it is stdin and stdout from now on. */
void direct_socket_take(int *offered_fd);
