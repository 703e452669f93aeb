/* The user's terminal, during `cee run -i`. It is put back however the client ends. */
#pragma once

#include "base/json.h"

/* Ctrl-]. Once Ctrl-C goes to the program, this cancels the job. */
#define LOCAL_TERMINAL_CANCEL_KEY '\x1d'

/* Whether stdin and stdout are both terminals. */
bool local_terminal_is_present(void);
/* The request's `terminal`. */
cJSON *local_terminal_size(void);

/* From now on, a signal that ends the client restores the terminal first. */
void local_terminal_guard(void);
/* Passes each key on as it is, and leaves echo and line editing to the job's terminal. */
void local_terminal_make_raw(void);
/* Adds what may be written of a program's output, if `fd` is a terminal; else all of it. */
void local_terminal_filter(int fd, struct buf *out, struct slice bytes);
/* Async-signal-safe, and may be repeated. */
void local_terminal_restore(void);
