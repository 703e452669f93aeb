#include "client/console.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/exit_status.h"
#include "base/utf8.h"
#include "client/progress.h"

void console_fill_closed_streams(void)
{
	int fd;
	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_fd(&fd);
}

void console_note(const char *format, ...)
{
	char message[2 * sizeof(struct error)];
	va_list args;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	auto_buf struct buf safe = { 0 };
	utf8_printable(&safe, slice_of(message));
	flockfile(stderr);
	progress_clear();
	report_failure("%s", buf_text(&safe));
	funlockfile(stderr);
}

void console_warnings(const cJSON *answer, const char *left_out)
{
	const cJSON *warning, *warnings = json_get(answer, "warnings");
	cJSON_ArrayForEach(warning, warnings) {
		const char *text = cJSON_GetStringValue(warning);
		if (text && !(left_out && slice_starts_with(slice_of(text), left_out)))
			console_note("warning: %s", text);
	}
}

void console_print_json(const cJSON *json)
{
	auto_buf struct buf text = { 0 };
	json_print(&text, json);
	puts(buf_text(&text));
}

int console_flush(struct error *err)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		return error_errno(err, "cannot write the output");
	return 0;
}
