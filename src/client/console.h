/* What a command itself prints, as against a job's output. */
#pragma once

#include "base/json.h"

/* Opens /dev/null for a closed stdin, stdout or stderr, whose number a socket would else take. */
void console_fill_closed_streams(void);

/* Prints "cee: " and the message on stderr, made harmless to a terminal. Safe among threads. */
void console_note(const char *format, ...) PRINTF_LIKE(1, 2);
/* Notes an answer's `warnings`, but not those that start with `left_out`, if that is given. */
void console_warnings(const cJSON *answer, const char *left_out);

/* Prints the value as one line of stdout. */
void console_print_json(const cJSON *json);
/* Fails if any of what was printed to stdout could not be written. */
int console_flush(struct error *err);
