/*
 * A file on disk that holds a program's output until its checker runs. It has no name, so it goes
 * with its descriptor, however the slot ends.
 */
#pragma once

#include "worker/sandbox/byte_source.h"

/*
 * Makes `*fd` an empty file, which is new if `*fd` was -1. SANDBOX_AWAY if `max_bytes` would not
 * leave MIN_FREE_DISK_MB free.
 */
enum sandbox_status spool_begin(struct sandbox_connection *sandbox, int *fd, uint64_t max_bytes);

/* What has been written since. It borrows the descriptor. */
struct byte_source spool_content(int fd);
