/* Which command lines can be run without a shell, and how a shell line takes its arguments. */
#pragma once

#include <stdbool.h>

/* Whether the word means the same to a shell as to execvp(). */
bool shell_word_is_plain(const char *word);
/* The same for a line's first word, which a shell may take for an assignment. */
bool shell_word_is_program(const char *word);
/* Whether the line says where its arguments go. If not, "$@" is appended to it. */
bool shell_line_places_args(const char *line);
