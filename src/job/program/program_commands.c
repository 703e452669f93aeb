#include "job/program/program_commands.h"

#include <sys/param.h>

#include "config/command.h"

const char *program_compile_command(const struct job_spec *spec, const struct language *language)
{
	return spec->compile_command ? spec->compile_command : language->compile_command;
}

const char *program_run_command(const struct job_spec *spec, const struct language *language)
{
	return spec->run_command ? spec->run_command : language->run_command;
}

struct limits program_compile_limits(const struct job_spec *spec, const struct language *language,
				     const struct settings *settings)
{
	const struct spec_steps *steps = &spec->steps;
	struct limits limits = limits_compile(language, settings);
	limits.cpu_ms = MIN(steps->compile_cpu_ms, limits.wall_ms);
	if (steps->compile_wall_ms)
		limits.wall_ms = MIN(limits.wall_ms, steps->compile_wall_ms);
	if (steps->compile_memory_mb)
		limits.memory_mb = MIN(limits.memory_mb, steps->compile_memory_mb);
	return limits;
}

/* The job's own compile command gets them at its end, if it has no placeholder. */
bool program_takes_compile_args(const struct job_spec *spec, const struct language *language)
{
	return spec->compile_command ||
	       command_has_placeholder(language->compile_command, PLACEHOLDER_COMPILE_ARGS);
}

bool program_takes_interpreter_args(const struct job_spec *spec, const struct language *language)
{
	return command_has_placeholder(program_run_command(spec, language),
				       PLACEHOLDER_INTERPRETER_ARGS);
}
