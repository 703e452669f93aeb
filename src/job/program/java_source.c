#include "job/program/java_source.h"

#include <ctype.h>

#include "base/utf8.h"

static bool is_in_word(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte & 0x80;
}

static void skip_past(struct slice *rest, const char *end, bool has_escapes)
{
	while (rest->len && !slice_consume(rest, end))
		slice_skip(rest, has_escapes && rest->data[0] == '\\' && rest->len > 1 ? 2 : 1);
}

static bool skip_comment_or_literal(struct slice *rest)
{
	static const struct {
		const char *start, *end;
		bool has_escapes;
	} kinds[] = {
		{ "//", "\n" },	      { "/*", "*/" },	  { "\"\"\"", "\"\"\"", true },
		{ "\"", "\"", true }, { "'", "'", true },
	};
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (slice_consume(rest, kinds[i].start)) {
			skip_past(rest, kinds[i].end, kinds[i].has_escapes);
			return true;
		}
	}
	return false;
}

/* A word or one other character, or nothing at the end. */
static struct slice next_token(struct slice *rest)
{
	do
		while (rest->len && isspace((unsigned char)rest->data[0]))
			slice_skip(rest, 1);
	while (skip_comment_or_literal(rest));
	size_t len = 0;
	while (len < rest->len && is_in_word(rest->data[len]))
		len++;
	struct slice token = slice_at(*rest, 0, len ? len : 1);
	slice_skip(rest, token.len);
	return token;
}

static bool declares_type(struct slice word)
{
	return slice_is(word, "class") || slice_is(word, "interface") || slice_is(word, "enum") ||
	       slice_is(word, "record");
}

struct slice java_public_class(struct slice source)
{
	slice_consume(&source, UTF8_BOM);
	size_t depth = 0;
	bool is_public = false;
	for (struct slice token; (token = next_token(&source)).len;) {
		char first = token.data[0];
		if (first == '{' || first == '(')
			depth++;
		else if ((first == '}' || first == ')') && depth)
			depth--;
		if (depth)
			continue;
		if (is_public && declares_type(token)) {
			struct slice name = next_token(&source);
			bool fits = name.len && name.len <= JAVA_MAX_CLASS_BYTES &&
				    is_in_word(name.data[0]) && utf8_valid(name);
			return fits ? name : SLICE("");
		}
		is_public =
			slice_is(token, "public") || (is_public && first != '}' && first != ';');
	}
	return SLICE("");
}
