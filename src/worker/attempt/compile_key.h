/* The name of a compilation in the compile cache. */
#pragma once

#include "worker/sandbox/step.h"

/*
 * It covers the tenant, the image that the sandbox started from, and all that the step and the
 * snapshot after it receive. The programs of one tenant may be hostile to each other, so whatever
 * is left out lets one of them stand in for another.
 */
struct digest compile_key(const struct sandbox_connection *sandbox, const struct job_spec *spec,
			  const struct step *step);
