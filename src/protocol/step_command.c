#include "protocol/step_command.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "job/program/program_commands.h"
#include "protocol/frame.h"

void step_command_free(struct step_command *command)
{
	expanded_command_free(&command->line);
	strv_free(&command->env);
}

/*
 * A tool would take a name that starts with - for an option, and one that starts with @ for a file
 * of options.
 */
char *step_entry_argument(const struct job_spec *spec, const struct language *language)
{
	const char *entry = spec->entry		    ? spec->entry
			    : language->finds_entry ? ""
						    : language->filename;
	return xasprintf("%s%s", *entry == '-' || *entry == '@' ? "./" : "", entry);
}

/* Of two variables with one name, the later wins. */
struct strv step_environment(const struct job_spec *spec, const struct language *language,
			     const struct limits *limits)
{
	struct strv env = { 0 };
	strv_add_all(&env, &language->env);
	strv_add_all(&env, &spec->env);
	auto_free char *entry = step_entry_argument(spec, language);
	strv_push(&env, xasprintf("CEE_MEMORY_MB=%" PRId64, limits->memory_mb));
	strv_push(&env, xasprintf("CEE_STACK_MB=%" PRId64, limits->stack_mb));
	strv_push(&env, xasprintf("CEE_ENTRY=%s", entry));
	strv_push(&env, xasprintf("CEE_LINE_BUFFERED=%d", !spec->fully_buffered));
	strv_push(&env, xasprintf("CEE_INTERPRETER_ARG_COUNT=%zu", spec->interpreter_args.count));
	return env;
}

static struct expanded_command expand(const struct job_spec *spec, const struct language *language,
				      const char *command, const struct strv *args)
{
	auto_strv struct strv entry = { 0 };
	auto_free char *argument = step_entry_argument(spec, language);
	if (*argument)
		strv_add(&entry, argument);
	const struct strv *const values[PLACEHOLDER_COUNT] = {
		[PLACEHOLDER_ENTRY] = &entry,
		[PLACEHOLDER_COMPILE_ARGS] = &spec->compile_args,
		[PLACEHOLDER_INTERPRETER_ARGS] = &spec->interpreter_args,
	};
	return command_expand(command, values, args);
}

struct step_command step_command_compile(const struct job_spec *spec,
					 const struct language *language,
					 const struct limits *limits)
{
	const char *command = program_compile_command(spec, language);
	bool placed = command_has_placeholder(command, PLACEHOLDER_COMPILE_ARGS);
	struct step_command out = { expand(spec, language, command,
					   placed ? NULL : &spec->compile_args) };
	if (*language->compile_command)
		strv_add(&out.env, "TMPDIR=" SANDBOX_COMPILER_SCRATCH);
	auto_strv struct strv env = step_environment(spec, language, limits);
	strv_add_all(&out.env, &env);
	return out;
}

struct step_command step_command_run(const struct job_spec *spec, const struct language *language,
				     const struct limits *limits, const struct strv *args)
{
	struct step_command out = { expand(spec, language, program_run_command(spec, language),
					   args) };
	/* The images say that there is no terminal. A name alone unsets a variable. */
	if (spec->terminal.rows) {
		strv_add(&out.env, "TERM=xterm-256color");
		strv_add(&out.env, "NO_COLOR");
	}
	auto_strv struct strv env = step_environment(spec, language, limits);
	strv_add_all(&out.env, &env);
	return out;
}
