#include "supervisor/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "supervisor/gvisor.h"

int terminal_open(struct terminal *out, uint64_t size, struct error *err)
{
	*out = (struct terminal){ -1, -1, -1 };
	int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
	char path[32];
	out->master_fd = open("/dev/ptmx", flags | O_NONBLOCK);
	if (out->master_fd < 0 || unlockpt(out->master_fd) < 0 ||
	    ptsname_r(out->master_fd, path, sizeof(path)) != 0)
		return error_errno(err, "cannot make a terminal");
	out->program_fd = open(path, flags);
	out->probe_fd = open(path, flags | O_NONBLOCK);
	struct winsize window = { .ws_row = (unsigned short)(size >> 16),
				  .ws_col = (unsigned short)size };
	struct termios modes;
	if (out->program_fd < 0 || out->probe_fd < 0 || tcgetattr(out->probe_fd, &modes) < 0)
		return error_errno(err, "cannot open the terminal");
	/* So that Backspace takes back a whole character. */
	modes.c_iflag |= IUTF8;
	if (tcsetattr(out->probe_fd, TCSANOW, &modes) < 0 ||
	    ioctl(out->master_fd, TIOCSWINSZ, &window) < 0)
		return error_errno(err, "cannot set up the terminal");
	return 0;
}

bool terminal_is_waited_on(int probe_fd)
{
	/*
	 * Linux lets one process at a time read a terminal, and so refuses even a read of nothing.
	 */
	char nothing;
	struct termios modes;
	return (read(probe_fd, &nothing, 0) < 0 && errno == EAGAIN) ||
	       (tcgetattr(probe_fd, &modes) == 0 && !(modes.c_lflag & ICANON));
}

struct slice terminal_interrupt_under_gvisor(int probe_fd, struct slice keys)
{
	struct termios modes;
	if (!keys.len || !under_gvisor() || tcgetattr(probe_fd, &modes) < 0 ||
	    !(modes.c_lflag & ISIG))
		return keys;
	const char *key = memrchr(keys.data, modes.c_cc[VINTR], keys.len);
	if (!key)
		return keys;
	kill(-1, SIGINT);
	return slice_at(keys, (size_t)(key - keys.data) + 1, SIZE_MAX);
}
