/* What a Docker daemon can do, read from its answer to /info, for the launcher and the doctor. */
#pragma once

#include "base/json.h"

/*
 * Docker drops a limit that the kernel lacks, with only a warning, so it is asked beforehand.
 * -ENOTSUP names the limit that it cannot apply.
 */
int docker_check_limits(const cJSON *info, struct error *err);
/* -ENOTSUP for the daemon of Ubuntu's snap. */
int docker_refuse_snap(const cJSON *info, struct error *err);

struct docker_runtime {
	/* Borrowed. */
	const char *name;
	bool is_gvisor;
};

/* `wanted` is DOCKER_RUNTIME, or "" for the daemon's own. -ENOTSUP if it has no such runtime. */
int docker_find_runtime(const cJSON *info, const char *wanted, struct docker_runtime *out,
			struct error *err);
