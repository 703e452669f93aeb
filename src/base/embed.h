/* Files of the source tree, compiled into the program. */
#pragma once

#include "base/slice.h"

/*
 * At file scope, EMBED(claim_lua, "src/store/queue/lua/claim.lua") defines claim_lua(), which
 * returns the file as a slice with a NUL after it. The compiler does not see this dependency, so
 * name the file in the makefile, both in EXTRA_DIST and as a prerequisite of the object.
 *
 * The symbols are global, because link-time optimisation may put their users in another object. So
 * a name must be unique in the program.
 */
#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n"                                                           \
		".globl embedded_" #name ", embedded_" #name "_end\n"                              \
		".hidden embedded_" #name ", embedded_" #name "_end\n"                             \
		"embedded_" #name ": .incbin \"" path "\"\n"                                       \
		"embedded_" #name "_end: .byte 0\n"                                                \
		".popsection\n");                                                                  \
	extern const char embedded_##name[] __attribute__((visibility("hidden")));                 \
	extern const char embedded_##name##_end[] __attribute__((visibility("hidden")));           \
	static struct slice name(void)                                                             \
	{                                                                                          \
		return (struct slice){ embedded_##name, (uintptr_t)embedded_##name##_end -         \
								(uintptr_t)embedded_##name };      \
	}                                                                                          \
	struct slice
