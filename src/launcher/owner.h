/*
 * Whose sandbox is this? A backend marks each one with its instance and its launcher, so that a
 * sweep removes what a crashed launcher left and nothing else.
 */
#pragma once

#include <stdbool.h>

/* Both names hold only hex digits, decimal digits and '-'. */
struct owner {
	char instance[17]; /* the same for all processes that share a state folder */
	char launcher[48]; /* this process, and no other before or after it */
};

/* Names the calling process. 0 or a negative errno. */
int owner_identify(const char *state_dir, struct owner *out);

/* Is the process that `launcher` names still running? */
bool owner_is_alive(const char *launcher);

/* Is `name` the prefix and then "INSTANCE.LAUNCHER.", with our instance and a dead launcher? */
bool owner_left_behind(const struct owner *self, const char *prefix, const char *name);
