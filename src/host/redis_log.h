/*
 * The reader of the private Redis's log. It passes each line on to cee's log. When Redis dies, it
 * logs the reason with the steps of the repair, and keeps the reason for `cee doctor`.
 */
#pragma once

#include "base/error.h"
#include "config/settings.h"

/*
 * Starts the reader on this process's stdout, which Redis is about to inherit. The reader ends
 * after Redis does. If it dies or hangs before that, Redis loses its lines and goes on.
 */
int redis_log_start(const struct settings *settings, struct error *err);
