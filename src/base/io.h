/* Files, descriptors and unix sockets. Every descriptor made here is close-on-exec. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

/* Waits for poll() events: 0, -ETIMEDOUT or another negative errno. */
int io_wait(int fd, short events, int64_t deadline_ms);
/* Writes everything. The deadline (0 for none) applies only to a non-blocking descriptor. */
int io_write_all(int fd, struct slice bytes, int64_t deadline_ms);
/* One read() of up to `count` bytes onto `out`: the number read, 0 at the end, or -errno. */
ssize_t io_read_some(int fd, struct buf *out, size_t count);
/* Reads to the end; -EFBIG past `max_bytes`. */
int io_read_all(int fd, size_t max_bytes, struct buf *out);
int io_set_nonblocking(int fd, bool nonblocking);

int io_read_file(const char *path, size_t max_bytes, struct buf *out, struct error *err);
/* Replaces the file in one step, by rename. */
int io_write_file(const char *path, struct slice bytes, mode_t mode, struct error *err);
/* As mkdir -p. New parents get 0755, and a new last folder gets `mode`. */
int io_make_dirs(const char *path, mode_t mode, struct error *err);

/* Removes any file at `path`, listens there, and returns the descriptor. */
int io_listen_unix(const char *path, mode_t mode, int backlog, struct error *err);
/* A connected, non-blocking stream socket. Returns the descriptor. */
int io_connect_unix(const char *path, struct error *err);
