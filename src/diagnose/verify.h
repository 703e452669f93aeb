/* `cee verify`: checks languages, or containment, in real sandboxes. */
#pragma once

#include "config/language.h"

/*
 * Runs the health checks of the `count` chosen languages; or, with `containment`, the probes, in
 * the first chosen language if there is one. Prints the findings, and returns the exit status.
 * `chosen` has room for every language, and is filled in if `count` is 0.
 */
int verify_run(const struct settings *settings, const struct languages *languages,
	       const struct language **chosen, size_t count, bool containment);
