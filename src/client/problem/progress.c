#include "client/problem/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "client/run_report.h"

/* stderr's own lock guards it. */
static bool is_shown;

void progress_show(const char *text)
{
	const char *terminal = getenv("TERM");
	if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
		return;
	flockfile(stderr);
	fprintf(stderr, "\r%s\033[K", text);
	is_shown = true;
	funlockfile(stderr);
}

void progress_clear(void)
{
	flockfile(stderr);
	if (is_shown)
		fputs("\r\033[K", stderr);
	is_shown = false;
	funlockfile(stderr);
}

void progress_note(const char *format, ...)
{
	struct error text;
	va_list args;
	va_start(args, format);
	vsnprintf(text.message, sizeof(text.message), format, args);
	va_end(args);
	flockfile(stderr);
	progress_clear();
	run_report_note("%s", text.message);
	funlockfile(stderr);
}
