/* Faults for cee-launcher, given to it by LD_PRELOAD. Each is off unless its variable is set. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

/* FAULT_SAME_DRAWS: every launcher draws the same uids, from the start of the range up. */
ssize_t getrandom(void *buffer, size_t length, unsigned int flags)
{
	static atomic_uint next;
	if (!getenv("FAULT_SAME_DRAWS") || length != sizeof(uint32_t) || flags != GRND_NONBLOCK)
		return syscall(SYS_getrandom, buffer, length, flags);
	uint32_t number = next++;
	memcpy(buffer, &number, length);
	return (ssize_t)length;
}

/* FAULT_HUNG_START: a native sandbox hangs while it is being built. */
int sethostname(const char *name, size_t len)
{
	while (getenv("FAULT_HUNG_START"))
		pause();
	return (int)syscall(SYS_sethostname, name, len);
}
