#include "host/nginx_dump.h"

#include <string.h>

#define DEFAULT_HTTP_PORT 80

static bool next_word(struct slice *line, struct slice *word)
{
	static const char separators[] = " \t\r;{}\"'";
	while (line->len && strchr(separators, *line->data))
		slice_skip(line, 1);
	size_t len = 0;
	while (len < line->len && !strchr(separators, line->data[len]))
		len++;
	*word = slice_at(*line, 0, len);
	slice_skip(line, len);
	return len && *word->data != '#';
}

/* The port of "8080", "127.0.0.1:8080", "[::]:8080" or "localhost"; 0 for a unix socket. */
static int64_t port_of(struct slice address)
{
	if (slice_starts_with(address, "unix:"))
		return 0;
	const char *colon = memrchr(address.data, ':', address.len);
	if (colon)
		slice_skip(&address, (size_t)(colon - address.data) + 1);
	int64_t port = 0;
	return slice_to_int(address, 1, UINT16_MAX, &port) == 0 ? port : DEFAULT_HTTP_PORT;
}

bool nginx_listens_on(struct slice dump, int64_t port, const char *except)
{
	bool skipping = false;
	bool after_listen = false;
	for (struct slice line; slice_split(&dump, '\n', &line);) {
		if (slice_consume(&line, "# configuration file ")) {
			skipping = except && slice_consume(&line, except) && slice_is(line, ":");
			continue;
		}
		for (struct slice word; !skipping && next_word(&line, &word);) {
			if (after_listen && port_of(word) == port)
				return true;
			after_listen = slice_is(word, "listen");
		}
	}
	return false;
}

struct slice nginx_worker_group(struct slice dump)
{
	for (struct slice line, directive, word, group; slice_split(&dump, '\n', &line);) {
		if (!slice_split(&line, ';', &directive) || !next_word(&directive, &word) ||
		    !slice_is(word, "user") || !next_word(&directive, &word))
			continue;
		/* Without a second word, the group has the user's name. */
		return next_word(&directive, &group) ? group : word;
	}
	return SLICE("");
}
