#include "client/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
