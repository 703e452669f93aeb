#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Works on a copy, since the arguments and `suffix` may point into the message. */
PRINTF_LIKE(3, 0)
static void set_message(struct error *err, const char *suffix, const char *format, va_list args)
{
	int saved = errno;
	struct error composed;
	vsnprintf(composed.message, sizeof(composed.message), format, args);
	if (suffix) {
		size_t len = strlen(composed.message);
		snprintf(composed.message + len, sizeof(composed.message) - len, ": %s", suffix);
	}
	*err = composed;
	errno = saved;
}

void error_format(struct error *err, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	if (err)
		set_message(err, NULL, format, args);
	va_end(args);
}

int error_format_errno(struct error *err, const char *format, ...)
{
	int code = errno;
	va_list args;
	va_start(args, format);
	if (err)
		set_message(err, strerror(code), format, args);
	va_end(args);
	return code;
}

void error_prefix(struct error *err, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	if (err)
		set_message(err, err->message, format, args);
	va_end(args);
}
