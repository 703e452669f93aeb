#include "base/exit_status.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

/* A message may quote a user's text, so escape whatever a terminal would act on. */
PRINTF_LIKE(1, 0) static void print_message(const char *format, va_list args)
{
	char message[4096];
	vsnprintf(message, sizeof(message), format, args);
	auto_buf struct buf text = { 0 };
	struct slice rest = slice_of(message);
	for (struct slice line; slice_split(&rest, '\n', &line);) {
		utf8_printable(&text, line);
		buf_add_byte(&text, '\n');
	}
	fflush(stdout);
	fprintf(stderr, "cee: %s", buf_text(&text));
}

int report_failure(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	print_message(format, args);
	va_end(args);
	return 1;
}

int report_bad_usage(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	print_message(format, args);
	va_end(args);
	fputs("Add --help to see the usage.\n", stderr);
	return EXIT_BAD_USAGE;
}
