/*
 * Linked into every C and C++ program, and loaded into Lua, so that what a program has printed
 * survives a crash or a time limit.
 *
 * stdout is flushed by line, as on a terminal. With CEE_LINE_BUFFERED=0 it keeps a pipe's buffer,
 * which is flushed when a signal is about to end the program. At a limit that signal is SIGXCPU.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define WEAK __attribute__((weak))
#define HANDLER_STACK_BYTES (64 * 1024)

/* std::cout and std::wcout have buffers of their own after sync_with_stdio(false). Null in C. */
extern char cxx_cout[] __asm__("_ZSt4cout") WEAK;
extern char cxx_wcout[] __asm__("_ZSt5wcout") WEAK;
void cxx_flush(void *stream) __asm__("_ZNSo5flushEv") WEAK;
void cxx_wflush(void *stream) __asm__("_ZNSt13basic_ostreamIwSt11char_traitsIwEE5flushEv") WEAK;

/* Null unless the program has a sanitizer, which ends it without a signal. */
void __sanitizer_set_death_callback(void (*callback)(void)) WEAK;

/* Looking for leaks needs ptrace, which the sandbox refuses. ASAN_OPTIONS wins over this. */
WEAK const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

/* A flush of a ruined stream may crash too. The call that follows then goes on to the next one. */
static void flush_streams(void)
{
	static volatile sig_atomic_t tried_cxx, tried_stdio;
	if (!tried_cxx) {
		tried_cxx = true;
		if (cxx_cout && cxx_flush)
			cxx_flush(cxx_cout);
		if (cxx_wcout && cxx_wflush)
			cxx_wflush(cxx_wcout);
	}
	if (!tried_stdio) {
		tried_stdio = true;
		fflush(stdout);
	}
}

/*
 * Signals often arrive as a system call returns. If that call wrote to stdout, the buffer has left
 * but is not yet marked empty, and a flush would print it twice.
 */
static bool has_just_written(const ucontext_t *context)
{
#ifdef __x86_64__
	/* The syscall instruction copies its return address to RCX. */
	const greg_t *registers = context->uc_mcontext.gregs;
	return registers[REG_RCX] == registers[REG_RIP] && registers[REG_RDI] == STDOUT_FILENO &&
	       registers[REG_RAX] > 0;
#else
	(void)context;
	return false;
#endif
}

static void flush_and_die(int number, siginfo_t *info, void *context)
{
	(void)info;
	static volatile sig_atomic_t first;
	if (!first)
		first = number;
	if (!has_just_written(context))
		flush_streams();
	signal(first, SIG_DFL);
	raise(first);
}

/* A handler or a signal stack that is there already is a sanitizer's, and stays. */
static void flush_on_signals(void)
{
	/* After a stack overflow the handler needs a stack of its own. */
	static char handler_stack[HANDLER_STACK_BYTES];
	stack_t stack;
	if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE)) {
		stack = (stack_t){ .ss_sp = handler_stack, .ss_size = sizeof(handler_stack) };
		sigaltstack(&stack, NULL);
	}

	static const int numbers[] = { SIGXCPU, SIGSEGV, SIGBUS, SIGABRT, SIGFPE,
				       SIGILL,	SIGTRAP, SIGSYS, SIGXFSZ };
	struct sigaction action = { .sa_sigaction = flush_and_die,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER };
	for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++) {
		struct sigaction present;
		if (sigaction(numbers[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
			sigaction(numbers[i], &action, NULL);
	}
	if (__sanitizer_set_death_callback)
		__sanitizer_set_death_callback(flush_streams);
}

__attribute__((constructor(101))) static void choose_buffering(void)
{
	const char *line_buffered = getenv("CEE_LINE_BUFFERED");
	if (line_buffered && strcmp(line_buffered, "0") == 0)
		flush_on_signals();
	else
		setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
}
