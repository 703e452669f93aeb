#include "base/shell_words.h"

#include <string.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:,+=@%-"

bool shell_word_is_plain(const char *word)
{
	return !word[strspn(word, PLAIN_CHARACTERS)];
}

bool shell_word_is_program(const char *word)
{
	return shell_word_is_plain(word) && !strchr(word, '=');
}

bool shell_line_places_args(const char *line)
{
	return strstr(line, "\"$@\"");
}
