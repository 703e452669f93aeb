/* Linked into every program, to tell GHC's runtime of the run's limits. */
#include <Rts.h>
#include <signal.h>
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

static void (*queue_haskell_handler)(int, siginfo_t *, void *);

/* The handler's thread would wait 20 ms for its turn, and the program is killed by then. */
static void hurry_to_handler(int number, siginfo_t *info, void *context)
{
	RtsFlags.ConcFlags.ctxtSwitchTicks = 0;
	queue_haskell_handler(number, info, context);
}

/* For CeeLaunch.hs: passes SIGXCPU to its Haskell handler. Returns the signal's number. */
int cee_catch_limit(void)
{
	struct sigaction action;
	stg_sig_install(SIGXCPU, STG_SIG_HAN, NULL);
	sigaction(SIGXCPU, NULL, &action);
	queue_haskell_handler = action.sa_sigaction;
	action.sa_sigaction = hurry_to_handler;
	sigaction(SIGXCPU, &action, NULL);
	return SIGXCPU;
}

void cee_die_of_limit(void)
{
	signal(SIGXCPU, SIG_DFL);
	raise(SIGXCPU);
}
