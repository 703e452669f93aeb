/* Ctrl-C and the like. A first signal asks the command to stop in order; a second ends it. */
#pragma once

#include <signal.h>

/* The signal that asked for the stop, or 0. It is SIGPIPE once a job's output cannot be written. */
extern volatile sig_atomic_t interrupt_signal;

/* Catches SIGINT, SIGTERM and SIGHUP, each unless it is ignored, as SIGHUP is under nohup. */
void interrupt_catch_signals(void);
