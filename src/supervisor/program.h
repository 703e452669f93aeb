/* What the supervisor's child does between fork() and the job's program. */
#pragma once

#include "protocol/frame.h"

/*
 * Becomes the program, with `streams` as descriptors 0 to 2. If a limit cannot be applied it
 * writes why to `report_fd` and exits instead.
 */
_Noreturn void program_exec(const struct frame_run *run, const struct frame_options *options,
			    const int streams[3], int report_fd);
