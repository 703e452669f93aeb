/* The command line and the environment of a job's steps. */
#pragma once

#include "config/command.h"
#include "job/spec.h"

struct step_command {
	struct expanded_command line;
	struct strv env;
};

void step_command_free(struct step_command *command);
#define auto_step_command CLEANUP(step_command_free)

/* Empty if the language's commands find the entry themselves. The caller frees it. */
char *step_entry_argument(const struct job_spec *spec, const struct language *language);
/* The language's variables, the job's, and cee's own, which docs/languages.md describes. */
struct strv step_environment(const struct job_spec *spec, const struct language *language,
			     const struct limits *limits);

struct step_command step_command_compile(const struct job_spec *spec,
					 const struct language *language,
					 const struct limits *limits);
struct step_command step_command_run(const struct job_spec *spec, const struct language *language,
				     const struct limits *limits, const struct strv *args);
