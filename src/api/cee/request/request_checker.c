#include "api/cee/request/request_checker.h"

#include <sys/param.h>

#include "api/cee/request/request_fields.h"
#include "api/cee/request/request_files.h"
#include "api/cee/request/request_limits.h"
#include "api/cee/request/request_program.h"
#include "base/alloc.h"

/* A checker often holds the input, the answer and the output at once, and may solve the test. */
#define DEFAULT_WALL_MS 30000
#define DEFAULT_MEMORY_MB 512
/* An interactor waits for the program, and then has this long to judge. */
#define INTERACTOR_EXTRA_MS 10000

static void raise_defaults(struct limits *defaults, const struct job_spec *job)
{
	defaults->wall_ms = MAX(defaults->wall_ms, DEFAULT_WALL_MS);
	defaults->memory_mb = MAX(defaults->memory_mb, DEFAULT_MEMORY_MB);
	for (size_t i = 0; job->checker.interactive && i < job->tests.count; i++)
		defaults->wall_ms = MAX(defaults->wall_ms,
					job->tests.items[i].limits.wall_ms + INTERACTOR_EXTRA_MS);
}

static int read_program(struct request_reader *reader, const struct job_spec *job)
{
	struct job_spec *program = reader->spec;
	int r = reader_language(reader);
	if (r != 0)
		return r;
	raise_defaults(&reader->defaults, job);
	program->fully_buffered = true;
	r = request_read_files(reader);
	if (r == 0)
		r = reader_checker_args(reader, json_get(reader->body, "args"), "args",
					&program->args);
	if (r == 0)
		r = request_read_limits(reader, reader->body, "", &reader->asked, &program->limits);
	if (r == 0)
		r = request_read_build(reader);
	if (r == 0)
		r = request_settle_entry(reader);
	/* The job's own FEATURE_CHECKER stands for all that its checker uses. */
	strv_free(&program->features);
	return r;
}

int request_read_checker(struct request_reader *reader)
{
	const cJSON *body = json_get(reader->body, "checker");
	if (!body)
		return 0;
	if (!cJSON_IsObject(body))
		return field_wrong_type(body, "checker", "an object", reader->err);
	reader_note_unknown(reader, body, request_checker_fields, "checker.");
	struct spec_checker *checker = &reader->spec->checker;
	int r = field_choice(json_get(body, "protocol"), "checker.protocol", checker_protocol_names,
			     reader->err);
	if (r < 0)
		return r;
	checker->protocol = (enum checker_protocol)r;
	r = field_flag(json_get(body, "interactive"), "checker.interactive", &checker->interactive,
		       reader->err);
	if (r < 0)
		return r;

	checker->program = xcalloc(1, sizeof(*checker->program));
	struct request_reader inner = { .body = body,
					.rules = reader->rules,
					.spec = checker->program,
					.read_bytes = reader->read_bytes,
					.warning_prefix = "checker: ",
					.warnings = reader->warnings,
					.err = reader->err };
	r = read_program(&inner, reader->spec);
	reader->read_bytes = inner.read_bytes;
	return r < 0 ? error_wrap(reader->err, r, "checker") : 0;
}
