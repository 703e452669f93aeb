/* Preloaded into the Dart machine, which has no flag to raise its 1 MiB of stack a thread. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#define DEFAULT_STACK_MB 64

__attribute__((constructor)) static void spare_other_programs(void)
{
	unsetenv("LD_PRELOAD");
}

int pthread_attr_setstacksize(pthread_attr_t *attr, size_t stacksize)
{
	int (*set)(pthread_attr_t *, size_t) = dlsym(RTLD_NEXT, "pthread_attr_setstacksize");
	const char *asked_mb = getenv("CEE_STACK_MB");
	size_t bytes = (asked_mb ? strtoul(asked_mb, NULL, 10) : DEFAULT_STACK_MB) << 20;
	return set(attr, stacksize > bytes ? stacksize : bytes);
}
