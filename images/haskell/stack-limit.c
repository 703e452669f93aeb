/* Linked into every program, to tell GHC's runtime the run's stack limit. */
#include <Rts.h>
#include <stdlib.h>

/* What a run gets when it asks for nothing. Then only the memory limit bounds a stack. */
#define DEFAULT_STACK_MB 64

/* The runtime calls this before it reads its options, so those of -with-rtsopts win. */
static void set_stack_limit(void)
{
	const char *asked = getenv("CEE_STACK_MB");
	unsigned long stack_mb = asked ? strtoul(asked, NULL, 10) : 0;
	if (stack_mb && stack_mb != DEFAULT_STACK_MB)
		RtsFlags.GcFlags.maxStkSize = (uint32_t)((stack_mb << 20) / sizeof(StgWord));
}

int __real_hs_main(int argc, char **argv, StgClosure *program, RtsConfig config);

/* compile-haskell has the linker put this between main() and the runtime's hs_main(). */
int __wrap_hs_main(int argc, char **argv, StgClosure *program, RtsConfig config)
{
	config.defaultsHook = set_stack_limit;
	return __real_hs_main(argc, argv, program, config);
}
