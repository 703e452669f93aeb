/* What a sandbox's control group has counted. */
#pragma once

#include "launcher/cgroup/cgroup.h"
#include "protocol/launcher_messages.h"

/*
 * Leaves `out` alone on failure. With `with_memory` it also reads the memory figures, and starts a
 * new peak where the kernel allows that.
 */
int cgroup_read_usage(const struct cgroup *group, bool with_memory, struct sandbox_usage *out);
