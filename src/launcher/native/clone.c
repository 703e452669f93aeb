#include "launcher/native/clone.h"

#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cleanup.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SANITIZED
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define SANITIZED
#endif

/* AddressSanitizer would take the child for the calling thread, on an unknown stack. */
#if defined(__x86_64__) && !defined(SANITIZED)

/*
 * Copying the launcher's mappings, only to drop them at once, is a fifth of a sandbox's cost. So
 * the child borrows them. CLONE_VFORK would lend it the stack too, but suspends the caller without
 * a deadline. The child starts on its own stack, where no C code of this frame could go on.
 */
long clone_and_run(struct clone_args args, void *stack, void (*body)(void *), void *context)
{
	args.flags |= CLONE_VM;
	args.stack = (uintptr_t)stack;
	args.stack_size = CLONE_STACK_BYTES;
	long result = SYS_clone3;
	__asm__ volatile("syscall\n"
			 "test %%rax, %%rax\n"
			 "jnz 1f\n"
			 "and $-16, %%rsp\n"
			 "mov %[context], %%rdi\n"
			 "call *%[body]\n"
			 "ud2\n"
			 "1:"
			 : "+a"(result)
			 : "D"(&args), "S"(sizeof(args)), [body] "b"(body), [context] "d"(context)
			 : "rcx", "r11", "cc", "memory");
	return result;
}

#else

long clone_and_run(struct clone_args args, UNUSED void *stack, void (*body)(void *), void *context)
{
	long pid = syscall(SYS_clone3, &args, sizeof(args));
	if (pid == 0) {
		body(context);
		_exit(1);
	}
	return pid < 0 ? -errno : pid;
}

#endif
