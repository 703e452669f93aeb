#include "config/command.h"

#include <string.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "base/shell_words.h"

static const char *const names[PLACEHOLDER_COUNT] = {
	[PLACEHOLDER_ENTRY] = "{entry}",
	[PLACEHOLDER_COMPILE_ARGS] = "{compile_args}",
	[PLACEHOLDER_INTERPRETER_ARGS] = "{interpreter_args}",
};

/* The placeholder that starts at `at`, or PLACEHOLDER_COUNT. */
static enum placeholder placeholder_at(const char *command, const char *at)
{
	if (*at != '{' || (at > command && !strchr(" \t\n", at[-1])))
		return PLACEHOLDER_COUNT;
	enum placeholder found = 0;
	for (; found < PLACEHOLDER_COUNT; found++) {
		size_t len = strlen(names[found]);
		if (strncmp(at, names[found], len) == 0 && strchr(" \t\n;&|)", at[len]))
			break;
	}
	return found;
}

bool command_has_placeholder(const char *command, enum placeholder placeholder)
{
	for (const char *at = command; (at = strchr(at, '{')); at++)
		if (placeholder_at(command, at) == placeholder)
			return true;
	return false;
}

char *command_replace(const char *command, enum placeholder placeholder, const char *text)
{
	auto_buf struct buf out = { 0 };
	for (const char *at = command; *at;) {
		enum placeholder found = placeholder_at(command, at);
		if (found != PLACEHOLDER_COUNT && found == placeholder) {
			buf_add_text(&out, text);
			at += strlen(names[placeholder]);
		} else {
			buf_add_byte(&out, *at++);
		}
	}
	return buf_take(&out);
}

void expanded_command_free(struct expanded_command *expanded)
{
	free(expanded->command);
	strv_free(&expanded->args);
}

/* Whether the first word is a program's name, and every other is plain or a placeholder. */
static bool needs_no_shell(const struct strv *words)
{
	if (!words->count || !shell_word_is_program(words->items[0]))
		return false;
	for (size_t i = 1; i < words->count; i++) {
		const char *word = words->items[i];
		enum placeholder found = placeholder_at(word, word);
		if (found == PLACEHOLDER_COUNT ? !shell_word_is_plain(word)
					       : strcmp(word, names[found]) != 0)
			return false;
	}
	return true;
}

static struct expanded_command expand_words(const struct strv *words,
					    const struct strv *const values[])
{
	struct expanded_command out = { xstrdup(words->items[0]) };
	for (size_t i = 1; i < words->count; i++) {
		enum placeholder found = placeholder_at(words->items[i], words->items[i]);
		if (found == PLACEHOLDER_COUNT)
			strv_add(&out.args, words->items[i]);
		else
			strv_add_all(&out.args, values[found]);
	}
	return out;
}

/*
 * The values reach the shell as its first arguments, and move from there into variables, so that
 * "$@" is left with the program's own: `run {entry}` becomes `cee_1=${1}; shift 1; run "$cee_1"`.
 */
static struct expanded_command expand_for_shell(const char *command,
						const struct strv *const values[], bool has_args)
{
	struct expanded_command out = { 0 };
	auto_buf struct buf setup = { 0 };
	auto_buf struct buf line = { 0 };
	for (const char *at = command; *at;) {
		enum placeholder found = placeholder_at(command, at);
		if (found == PLACEHOLDER_COUNT) {
			buf_add_byte(&line, *at++);
			continue;
		}
		for (size_t i = 0; values[found] && i < values[found]->count; i++) {
			strv_add(&out.args, values[found]->items[i]);
			buf_printf(&setup, "cee_%zu=${%zu}; ", out.args.count, out.args.count);
			buf_printf(&line, "%s\"$cee_%zu\"", i ? " " : "", out.args.count);
		}
		at += strlen(names[found]);
	}
	if (!out.args.count) {
		out.command = buf_take(&line);
		return out;
	}
	/* The supervisor appends "$@" only to a command that lacks it, which the `:` rules out. */
	bool append = has_args && !shell_line_places_args(command);
	out.command = xasprintf("%sshift %zu; : \"$@\"; %s%s", buf_text(&setup), out.args.count,
				buf_text(&line), append ? " \"$@\"" : "");
	return out;
}

struct expanded_command command_expand(const char *command,
				       const struct strv *const values[PLACEHOLDER_COUNT],
				       const struct strv *args)
{
	auto_strv struct strv words = { 0 };
	strv_split(&words, slice_of(command), ' ');
	bool plain = strchr(command, '{') && !strchr(command, '\n') && needs_no_shell(&words);
	struct expanded_command out =
		plain ? expand_words(&words, values)
		      : expand_for_shell(command, values, args && args->count);
	strv_add_all(&out.args, args);
	return out;
}
