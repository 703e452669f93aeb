/* Failures travel as a negative errno, with a sentence that callers extend and log once. */
#pragma once

#include "base/cleanup.h"

struct error {
	char message[1024];
};

/* Each returns a negative errno, so that `return error_set(...)` works. `err` may be NULL. */

/* Sets the message. `code` may have either sign. */
#define error_set(err, code, ...) (error_format((err), __VA_ARGS__), error_negative(code))
/* Sets "message: strerror(errno)" and returns -errno. */
#define error_errno(err, ...) error_negative(error_format_errno((err), __VA_ARGS__))
/* Puts "context: " before the message that is there. */
#define error_wrap(err, code, ...) (error_prefix((err), __VA_ARGS__), error_negative(code))

/*
 * The three above are macros around this inline function so that static analysis can see that
 * their result is negative: it does not look inside variadic functions.
 */
static inline int error_negative(int code)
{
	if (code < 0)
		return code;
	int negated = -code;
	return negated < 0 ? negated : -EIO;
}

/* These only set the message. They leave errno unchanged; error_format_errno() returns it. */
void error_format(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
int error_format_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
