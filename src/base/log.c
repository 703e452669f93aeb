#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/json.h"

#define FIELD_SIZE 128
#define MESSAGE_SIZE 2048

static enum log_level threshold = LEVEL_INFO;
static char current_component[FIELD_SIZE];
static char current_worker[FIELD_SIZE];
static char current_job[FIELD_SIZE];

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

static void write_line(enum log_level level, const char *message)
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
	add_field(line, "msg", message);

	/* One write, so that the lines of several processes do not mix. */
	auto_buf struct buf text = { 0 };
	json_print(&text, line);
	buf_add_byte(&text, '\n');
	io_write_all(STDERR_FILENO, buf_slice(&text), 0);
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
	write_line(level, message);
	errno = saved;
}
