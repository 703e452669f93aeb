/*
 * A blob process: one upload or download at a time, between a client's connection and the blob
 * store. It has no privilege. It waits for both as long as they take, which holds up nobody else.
 */
#pragma once

#include "http/fastcgi_pool.h"

/*
 * Forks one, and returns the channel to it. Send it a transfer request, and it sends a byte back
 * when it is done. It exits once the channel is closed. The caller reaps it.
 */
int blob_process_start(const struct fastcgi_pool *pool, struct error *err);
