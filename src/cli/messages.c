/* What a subcommand says when it fails. */
#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"
#include "cli/commands.h"

/* A message may quote a user's text, which must do nothing to the terminal. */
PRINTF_LIKE(1, 0) static void complain(const char *format, va_list args)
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

int cli_fail(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	complain(format, args);
	va_end(args);
	return 1;
}

int cli_usage(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	complain(format, args);
	va_end(args);
	fputs("Add --help to see the usage.\n", stderr);
	return CLI_EXIT_USAGE;
}
