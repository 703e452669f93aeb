/* Preloaded into the Dart machine, which gives each thread 1 MiB of stack and has no flag for it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#define STACK_BYTES ((size_t)16 << 20)

__attribute__((constructor)) static void spare_other_programs(void)
{
	unsetenv("LD_PRELOAD");
}

int pthread_attr_setstacksize(pthread_attr_t *attributes, size_t bytes)
{
	int (*set)(pthread_attr_t *, size_t) = dlsym(RTLD_NEXT, "pthread_attr_setstacksize");
	return set(attributes, bytes > STACK_BYTES ? bytes : STACK_BYTES);
}
