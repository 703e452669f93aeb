/* The commands that compile and run a job's program. */
#pragma once

#include "job/spec.h"

/* The job's own command, or else the language's. The compile command is "" if there is none. */
const char *program_compile_command(const struct job_spec *spec, const struct language *language);
const char *program_run_command(const struct job_spec *spec, const struct language *language);

/* The language's limits on its compiler, as far as the job does not lower them. */
struct limits program_compile_limits(const struct job_spec *spec, const struct language *language,
				     const struct settings *settings);

/* Whether those commands have a place for the job's `compile_args`, and its `interpreter_args`. */
bool program_takes_compile_args(const struct job_spec *spec, const struct language *language);
bool program_takes_interpreter_args(const struct job_spec *spec, const struct language *language);
