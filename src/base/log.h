/* One JSON object a line on stderr: time, level, component, pid, worker_id, job_id and msg. */
#pragma once

#include "base/cleanup.h"

enum log_level {
	LEVEL_DEBUG,
	LEVEL_INFO,
	LEVEL_WARN,
	LEVEL_ERROR,
	/* Given to log_set_level(), turns logging off. No line has this level. */
	LEVEL_NONE
};

void log_set_level(enum log_level level);
/* Each of these is copied, and stays on every line until it is set again. NULL clears it. */
void log_set_component(const char *component);
void log_set_worker(const char *worker_id);
void log_set_job(const char *job_id);

/* Any bytes are safe in the message. Keeps errno. */
void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_debug(...) log_line(LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_line(LEVEL_INFO, __VA_ARGS__)
#define log_warn(...) log_line(LEVEL_WARN, __VA_ARGS__)
#define log_error(...) log_line(LEVEL_ERROR, __VA_ARGS__)
