/* A program's entry: the main file, which its commands name. */
#pragma once

#include "job/spec.h"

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
