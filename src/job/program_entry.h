/* A program's commands, and its entry: the main file, which those commands name. */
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

/*
 * For a spec that has all its files and commands. Checks the archive, and that the entry exists if
 * one was asked for; else chooses one: the language's filename, the only source file, or a source
 * file called main. The entry stays NULL where the commands need none.
 */
int program_choose_entry(struct job_spec *spec, const struct language *language, struct error *err);

/*
 * A language's commands that have no {entry} name its filename, so this gives the entry that name.
 * Returns 1 if it did, else 0 or a negative errno.
 */
int program_rename_entry(struct job_spec *spec, const struct language *language, struct error *err);
