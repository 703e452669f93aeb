/* `cee run`: sends files to a server, and shows the job as if it ran here. */
#pragma once

#include "client/run_options.h"

/* Prints the job's output and its own failures, and returns the exit status. */
int run_program(const struct run_options *options);
