#include "base/log.h"

#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/json.h"

#define FIELD_SIZE 128
#define MESSAGE_SIZE 2048
/* How long a line waits for room, if stderr is non-blocking. */
#define WRITE_WAIT_MS 500

static enum log_level threshold = LEVEL_INFO;
static char current_component[FIELD_SIZE];
static char current_worker[FIELD_SIZE];
static char current_job[FIELD_SIZE];
static atomic_size_t dropped_lines;

void log_set_level(enum log_level level)
{
	threshold = level;
}

static void set_field(char field[FIELD_SIZE], const char *value)
{
	snprintf(field, FIELD_SIZE, "%s", value ? value : "");
}

void log_set_component(const char *component)
{
	set_field(current_component, component);
}

void log_set_worker(const char *worker_id)
{
	set_field(current_worker, worker_id);
}

void log_set_job(const char *job_id)
{
	set_field(current_job, job_id);
}

static void add_field(cJSON *line, const char *name, const char *value)
{
	if (*value)
		json_add_text(line, name, value);
}

static void print_line(struct buf *out, enum log_level level, struct slice message)
{
	static const char *const level_names[] = { "debug", "info", "warn", "error" };
	char now[RFC3339_SIZE];
	clock_format(clock_unix_us(), now);

	auto_json cJSON *line = cJSON_CreateObject();
	add_field(line, "time", now);
	add_field(line, "level", level_names[level]);
	add_field(line, "component", current_component);
	json_add_int(line, "pid", getpid());
	add_field(line, "worker_id", current_worker);
	add_field(line, "job_id", current_job);
	json_add_slice(line, "msg", message);
	json_print(out, line);
	buf_add_byte(out, '\n');
}

static int write_line(enum log_level level, struct slice message, int64_t wait_ms)
{
	/* One write of at most PIPE_BUF, so that the lines of several processes never mix. */
	auto_buf struct buf text = { 0 };
	do {
		buf_truncate(&text, 0);
		print_line(&text, level, message);
		message.len = message.len * 3 / 4;
	} while (text.len > PIPE_BUF && message.len);
	return io_write_all(STDERR_FILENO, buf_slice(&text), clock_ms() + wait_ms);
}

/* Once a line has waited in vain, the next ones do not wait until the reader is back. */
static void write_or_drop(enum log_level level, const char *message)
{
	size_t dropped = atomic_exchange(&dropped_lines, 0);
	char notice[FIELD_SIZE];
	snprintf(notice, sizeof(notice), "%zu lines were dropped: the log took no more", dropped);
	if (dropped && write_line(LEVEL_WARN, slice_of(notice), 0) < 0)
		dropped_lines += dropped + 1;
	else if (write_line(level, slice_of(message), WRITE_WAIT_MS) < 0)
		dropped_lines++;
}

void log_line(enum log_level level, const char *format, ...)
{
	if (level < threshold)
		return;
	int saved = errno;
	char message[MESSAGE_SIZE];
	va_list args;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	write_or_drop(level, message);
	errno = saved;
}
