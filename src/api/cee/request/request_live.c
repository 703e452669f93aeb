#include "api/cee/request/request_live.h"

#include <sys/param.h>

#define DEFAULT_ROWS 24
#define DEFAULT_COLUMNS 80

static int read_size(struct request_reader *reader, const cJSON *terminal, const char *name,
		     int64_t *out)
{
	struct field_name field = field_name("terminal.%s", name);
	int r = field_count(json_get(terminal, name), field.text, out, reader->err);
	if (r == 0 && *out > SPEC_MAX_TERMINAL_SIZE)
		return error_set(reader->err, EINVAL, "%s must be at most %d", field.text,
				 SPEC_MAX_TERMINAL_SIZE);
	return r;
}

static int read_terminal(struct request_reader *reader, struct terminal_size *out)
{
	const cJSON *terminal = json_get(reader->body, "terminal");
	if (!terminal || cJSON_IsFalse(terminal))
		return 0;
	*out = (struct terminal_size){ DEFAULT_ROWS, DEFAULT_COLUMNS };
	if (cJSON_IsTrue(terminal))
		return 0;
	if (!cJSON_IsObject(terminal))
		return field_wrong_type(terminal, "terminal", "an object with rows and columns",
					reader->err);
	reader_note_unknown(reader, terminal, (const char *const[]){ "rows", "columns", NULL },
			    "terminal.");
	int r = read_size(reader, terminal, "rows", &out->rows);
	return r < 0 ? r : read_size(reader, terminal, "columns", &out->columns);
}

int request_read_live(struct request_reader *reader)
{
	const struct settings *settings = reader->rules->settings;
	struct job_spec *spec = reader->spec;
	int r = field_flag(json_get(reader->body, "live"), "live", &spec->live, reader->err);
	if (r == 0)
		r = field_flag(json_get(reader->body, "stdin_open"), "stdin_open",
			       &spec->stdin_open, reader->err);
	if (r == 0)
		r = read_terminal(reader, &spec->terminal);
	spec->stdin_open |= spec->terminal.rows > 0;
	if (r < 0 || !spec->stdin_open)
		return r;
	if (!settings->max_interactive_jobs)
		return error_set(
			reader->err, EINVAL,
			"stdin_open and terminal are turned off: MAX_INTERACTIVE_JOBS is 0");
	spec->live = true;
	/* A person's time to think is no limit on the program's computing. */
	reader->defaults.cpu_ms = reader->defaults.wall_ms;
	reader->defaults.wall_ms = settings->interactive_timeout_ms;
	limits_allow_live_input(&reader->ceiling, settings);
	return 0;
}

int request_check_live(struct request_reader *reader)
{
	const struct job_spec *spec = reader->spec;
	const char *field = spec->terminal.rows ? "terminal" : "stdin_open";
	if (spec->stdin_open && spec->tests.count)
		return error_set(
			reader->err, EINVAL,
			"%s cannot be combined with tests, a problem or an expected output", field);
	if (spec->stdin_open && content_is_blob(spec->input))
		return error_set(reader->err, EINVAL,
				 "with %s, stdin cannot be a blob; send it to /jobs/{id}/stdin",
				 field);
	return 0;
}
