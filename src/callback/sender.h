/* The process of a worker that sends callbacks. */
#pragma once

#include "config/settings.h"
#include "job/callback.h"

/* Runs in a prefork child until it is stopped, and gives the exit code. `forms` end with NULL. */
int callback_sender_run(const struct settings *settings, const struct callback_form *const forms[]);
