/*
 * Linked into every program, to write out the buffer of Haskell's stdout when a signal is about to
 * end the program. A handler in Haskell would never run in a loop that does not allocate.
 *
 * Only Haskell's heap knows how much of the buffer is in use. So the unused part is kept zero:
 * write() is replaced by one that clears the bytes that have left.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *buffer;
static size_t buffer_size;
static volatile sig_atomic_t writing;

ssize_t write(int fd, const void *buf, size_t n)
{
	size_t offset = (uintptr_t)buf - (uintptr_t)buffer;
	if (offset >= buffer_size)
		return syscall(SYS_write, fd, buf, n);
	writing = true;
	ssize_t written = syscall(SYS_write, fd, buf, n);
	if (written > 0)
		explicit_bzero(buffer + offset, (size_t)written);
	writing = false;
	return written;
}

/* In the midst of a write it is unknown what has left, and nothing must be printed twice. */
static void rescue_and_die(int number)
{
	size_t start = 0, end = writing ? 0 : buffer_size;
	while (end > 0 && !buffer[end - 1])
		end--;
	while (start < end && !buffer[start])
		start++;
	if (start < end)
		syscall(SYS_write, STDOUT_FILENO, buffer + start, end - start);
	signal(number, SIG_DFL);
	raise(number);
}

/* CeeLaunch.hs calls this before the program has printed. At a limit the signal is SIGXCPU. */
void cee_rescue_on_signals(char *bytes, size_t size)
{
	buffer = memset(bytes, 0, size);
	buffer_size = size;
	static const int numbers[] = { SIGXCPU, SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL };
	struct sigaction action = { .sa_handler = rescue_and_die };
	for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++)
		sigaction(numbers[i], &action, NULL);
}
