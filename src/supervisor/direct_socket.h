/*
 * Under runc, stdin and stdout lead through the Docker daemon, which is slow and cannot pass on a
 * descriptor. So the launcher offers a socket as well, and each job's slot uses one of the two.
 */
#pragma once

#include "base/buf.h"

/*
 * Sends `greeting` both ways, and waits for the slot. The way that it takes is stdin and stdout
 * from then on. No program has run yet, and none can connect later.
 */
void direct_socket_greet(struct buf *greeting);
