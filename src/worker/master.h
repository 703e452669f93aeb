/* The worker daemon: a master and its children, which master.c lists. */
#pragma once

#include "worker/worker.h"

/* Runs until it is told to stop. Gives the exit code, or fails before anything has started. */
int worker_run(const struct settings *settings, request_translator *translate_request,
	       const struct callback_form *const callback_forms[], struct error *err);
