#include "api/runnable.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

bool runnable_load(struct exchange *exchange, struct announced_languages *out)
{
	struct error err;
	int r = store_get_languages(exchange->api->store, out, &err);
	if (r < 0)
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
	return r == 0;
}

const struct language *runnable_language(const struct id_row *row,
					 const struct announced_languages *announced)
{
	for (size_t i = 0; i < row->language_count; i++)
		if (announced_languages_find(announced, row->languages[i]->id))
			return row->languages[i];
	return NULL;
}

static size_t number_length(const char *text)
{
	size_t len = strspn(text, DIGITS);
	while (text[len] == '.' && isdigit((unsigned char)text[len + 1]))
		len += 1 + strspn(text + len + 1, DIGITS);
	return len;
}

/* A number with a dot is preferred, since a name may have digits too: "sqlite3 3.45.1". */
struct version_number version_number(const char *announced_version)
{
	struct slice best = { 0 };
	for (const char *at = announced_version;
	     !slice_contains(best, '.') && (at = strpbrk(at, DIGITS));) {
		struct slice number = { at, number_length(at) };
		if (!best.len || slice_contains(number, '.'))
			best = number;
		at += number.len;
	}
	struct version_number out = { "0" };
	if (best.len)
		snprintf(out.text, sizeof(out.text), "%.*s", SLICE_ARGS(best));
	return out;
}

struct version_number runnable_version(const struct language *language,
				       const struct announced_languages *announced)
{
	const struct announced_language *found = announced_languages_find(announced, language->id);
	return version_number(found ? found->version : "");
}
