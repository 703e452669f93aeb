/* The whole engine on one host, in the foreground. */
#pragma once

#include "config/settings.h"

/*
 * Runs until a signal stops it. Prints its own failures, and returns the exit status. With
 * `write_log`, the log goes to CEE_STATE_DIR/serve.log from the moment that the parts start.
 */
int serve_run(const struct settings *settings, bool write_log);
