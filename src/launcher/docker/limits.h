/* Docker drops a limit that the kernel lacks, with only a warning. So it is asked beforehand. */
#pragma once

#include "base/json.h"

/* `info` is the daemon's answer to /info. -ENOTSUP names the limit that it cannot apply. */
int docker_check_limits(const cJSON *info, struct error *err);
