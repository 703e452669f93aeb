/*
 * A language's compile or run command: a shell line that may hold placeholders, each as a word of
 * its own. A placeholder stands for a list of arguments, which no shell ever reads.
 */
#pragma once

#include "base/strv.h"

enum placeholder {
	PLACEHOLDER_ENTRY,
	PLACEHOLDER_COMPILE_ARGS,
	PLACEHOLDER_INTERPRETER_ARGS,
	PLACEHOLDER_COUNT
};

bool command_has_placeholder(const char *command, enum placeholder placeholder);
/* A copy with `text`, as it is, in place of the placeholder. The caller frees it. */
char *command_replace(const char *command, enum placeholder placeholder, const char *text);

/* A command as the supervisor takes it: `args` follow it, or are its "$@". */
struct expanded_command {
	char *command;
	struct strv args;
};

void expanded_command_free(struct expanded_command *expanded);
#define auto_expanded_command CLEANUP(expanded_command_free)

/*
 * Puts `values` in place of the placeholders, and `args` after the command. NULL is an empty list.
 */
struct expanded_command command_expand(const char *command,
				       const struct strv *const values[PLACEHOLDER_COUNT],
				       const struct strv *args);
