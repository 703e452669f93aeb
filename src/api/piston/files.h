/* The `files` of a request to Piston. */
#pragma once

#include "api/piston/runtimes.h"
#include "job/spec.h"

/* What Piston checks before it looks the runtime up. */
int piston_check_files(const cJSON *files, struct error *err);
/* Adds checked files to the spec, and sets its entry. */
int piston_read_files(const cJSON *files, const struct piston_runtime *runtime,
		      struct job_spec *spec, struct error *err);
