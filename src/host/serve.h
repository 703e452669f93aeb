/* The whole engine on one host, in the foreground. */
#pragma once

#include "config/settings.h"

/* Runs until a signal stops it. Prints its own failures, and returns the exit status. */
int serve_run(const struct settings *settings);
