#include "client/local_terminal.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>

#include "base/io.h"
#include "client/escape_filter.h"
#include "job/spec.h"

static struct termios original_modes;
static volatile sig_atomic_t is_raw;
/* By descriptor. */
static struct escape_filter filters[STDERR_FILENO + 1];

bool local_terminal_is_present(void)
{
	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

cJSON *local_terminal_size(void)
{
	/* A size that is not known stays 0, which asks for the server's default. */
	struct winsize window = { 0 };
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
	cJSON *size = cJSON_CreateObject();
	json_add_int(size, "rows", MIN(window.ws_row, SPEC_MAX_TERMINAL_SIZE));
	json_add_int(size, "columns", MIN(window.ws_col, SPEC_MAX_TERMINAL_SIZE));
	return size;
}

void local_terminal_make_raw(void)
{
	if (is_raw || tcgetattr(STDIN_FILENO, &original_modes) < 0)
		return;
	struct termios modes = original_modes;
	cfmakeraw(&modes);
	is_raw = true;
	tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

void local_terminal_filter(int fd, struct buf *out, struct slice bytes)
{
	if (isatty(fd))
		escape_filter_add(&filters[fd], out, bytes);
	else
		buf_add_slice(out, bytes);
}

void local_terminal_restore(void)
{
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		io_write_all(fd, escape_filter_undoing(&filters[fd]), 0);
		filters[fd].has_changed_state = filters[fd].on_alternate_screen = false;
	}
	if (is_raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &original_modes);
	is_raw = false;
}

static void restore_and_end(int number)
{
	local_terminal_restore();
	raise(number);
}

void local_terminal_guard(void)
{
	/* SIGINT, SIGTERM and SIGHUP cancel the job: see interrupt.h. */
	static const int numbers[] = {
		SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGALRM, SIGUSR1, SIGUSR2
	};
	const struct sigaction action = { .sa_handler = restore_and_end, .sa_flags = SA_RESETHAND };
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaction(numbers[i], &action, NULL);
}
