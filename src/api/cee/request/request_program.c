#include "api/cee/request/request_program.h"

#include <string.h>

#include "base/alloc.h"
#include "job/program/program_commands.h"
#include "job/program/source.h"

#define RESERVED_ENV_PREFIX "CEE_"

static int read_command(struct request_reader *reader, const char *name, char **out)
{
	const char *text = "";
	int r = field_text(json_get(reader->body, name), name, &text, reader->err);
	struct slice command = slice_trim(slice_of(text));
	if (r < 0 || !command.len)
		return r;
	if (command.len > SPEC_MAX_COMMAND_BYTES)
		return error_set(reader->err, E2BIG, "%s has %zu bytes; the limit is %zu", name,
				 command.len, SPEC_MAX_COMMAND_BYTES);
	auto_buf struct buf clean = { 0 };
	buf_add_slice(&clean, command);
	r = source_clean(&clean, name, reader->err);
	*out = buf_take(&clean);
	return r;
}

static int read_commands(struct request_reader *reader)
{
	int r = read_command(reader, "compile_command", &reader->spec->compile_command);
	return r < 0 ? r : read_command(reader, "run_command", &reader->spec->run_command);
}

/* Empties a list that can have no effect, and says so. */
static void drop_unless(struct request_reader *reader, bool has_meaning, const char *name,
			struct strv *list, const char *why)
{
	if (has_meaning || !list->count)
		return;
	reader_warn(reader, "%s was ignored: it has no meaning %s", name, why);
	strv_free(list);
}

static int read_tool_args(struct request_reader *reader, const char *name, struct strv *out)
{
	return field_sized_list(json_get(reader->body, name), name, SPEC_MAX_ARGS,
				SPEC_MAX_TOOL_ARGS_BYTES, out, reader->err);
}

static int read_arguments(struct request_reader *reader)
{
	struct job_spec *spec = reader->spec;
	const struct language *language = reader->language;
	int r = read_tool_args(reader, "compile_args", &spec->compile_args);
	if (r == 0)
		r = read_tool_args(reader, "interpreter_args", &spec->interpreter_args);
	if (r == 0)
		r = reader_globs(reader, json_get(reader->body, "compile_only"), "compile_only",
				 &spec->compile_only);

	auto_free char *in_language = xasprintf("in %s", language->id);
	drop_unless(reader, program_takes_compile_args(spec, language), "compile_args",
		    &spec->compile_args, in_language);
	drop_unless(reader, program_takes_interpreter_args(spec, language), "interpreter_args",
		    &spec->interpreter_args,
		    spec->run_command ? "beside run_command" : in_language);
	drop_unless(reader, *program_compile_command(spec, language), "compile_only",
		    &spec->compile_only,
		    "without a compilation, so the program can read those files");
	return r;
}

int request_read_env(const cJSON *body, struct strv *env, struct error *err)
{
	int r = field_environment(json_get(body, "env"), "env", SPEC_MAX_ARGS, env, err);
	size_t bytes = 0;
	for (size_t i = 0; r == 0 && i < env->count; i++) {
		bytes += strlen(env->items[i]);
		if (slice_starts_with(slice_of(env->items[i]), RESERVED_ENV_PREFIX))
			return error_set(err, EINVAL,
					 "env: names that start with " RESERVED_ENV_PREFIX
					 " are cee's own");
	}
	if (r == 0 && bytes > SPEC_MAX_TOOL_ARGS_BYTES)
		return error_set(err, E2BIG, "env has %zu bytes in all; the limit is %zu", bytes,
				 SPEC_MAX_TOOL_ARGS_BYTES);
	return r;
}

int request_read_streams(struct request_reader *reader)
{
	struct job_spec *spec = reader->spec;
	const cJSON *given = json_get(reader->body, "line_buffered");
	/* A system call for each line would be charged to a program whose CPU time is judged. */
	bool is_contest = spec_has_cpu_limit(spec) || spec->checker.program || spec->problem.name;
	bool line_buffered = spec->live || !is_contest;
	int r = field_flag(given, "line_buffered", &line_buffered, reader->err);
	/* A program that forgets to flush must fail here as it would at a contest. */
	spec->fully_buffered = !line_buffered || spec->checker.interactive;
	if (given && line_buffered && spec->checker.interactive)
		reader_warn(reader, "line_buffered was ignored: it is false against an interactor");
	else if (given && reader->language->fixed_buffering && !spec->run_command)
		reader_warn(reader, "line_buffered was ignored: it has no meaning in %s",
			    reader->language->id);
	return r < 0 ? r
		     : field_flag(json_get(reader->body, "merge_stderr"), "merge_stderr",
				  &spec->merge_stderr, reader->err);
}

int request_read_build(struct request_reader *reader)
{
	int r = read_commands(reader);
	if (r == 0)
		r = read_arguments(reader);
	return r < 0 ? r : request_read_env(reader->body, &reader->spec->env, reader->err);
}
