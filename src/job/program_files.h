/* The rules for a program's files, which are the same for every front end. */
#pragma once

#include "job/spec.h"

/*
 * Adds a file to the job, unless its path clashes with another's. A source file first loses what
 * an editor on Windows adds, so `bytes` may be changed. An error starts with `name`.
 */
int program_add_file(struct job_spec *spec, const struct language *language, const char *path,
		     struct buf *bytes, const char *name, struct error *err);

/* Makes sure that the job has the file which the language's commands name. */
int program_choose_entry(struct job_spec *spec, const struct language *language, struct error *err);
