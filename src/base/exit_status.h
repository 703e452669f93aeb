/* How a subcommand reports a failure: each function prints it and returns the exit status. */
#pragma once

#include "base/cleanup.h"

#define EXIT_BAD_USAGE 2

/* Prints "cee: " and the message on stderr, and returns 1. */
int report_failure(const char *format, ...) PRINTF_LIKE(1, 2);
/* The same with a pointer to --help, and returns EXIT_BAD_USAGE. */
int report_bad_usage(const char *format, ...) PRINTF_LIKE(1, 2);
