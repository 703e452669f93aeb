/*
 * CEE_STATE_DIR/serve.log, for `cee serve --write-log`. Every part writes its lines to one pipe,
 * and a process of its own copies them to the file. At MAX_LOG_MB that becomes serve.log.1.
 */
#pragma once

#include "base/error.h"
#include "config/settings.h"

struct serve_log {
	int state_fd;
	int64_t max_bytes;
	/* The pipe's reading end. The master holds it too, so lines wait for a new writer. */
	int pipe_fd;
};

/* Points this process's stdout and stderr, and so its children's, at the pipe. */
int serve_log_open(const struct settings *settings, int state_fd, struct serve_log *out,
		   struct error *err);

/* The writer, as a child of the prefork master. `context` is the struct serve_log. */
int serve_log_run(void *context, size_t index);
