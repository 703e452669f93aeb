/* The bodies of nginx's own error pages, each in the form of the API that was called. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "config/settings.h"

struct nginx_errors {
	const struct settings *settings;
	/* The site's path prefix, or "". */
	const char *prefix;
	/* The variable that holds the page's Access-Control-Allow-Origin, with its $. */
	const char *origin_variable;
	/* The port at whose root Judge0's API is, or 0. */
	int64_t judge0_port;
};

/* Adds the directives that answer with an error, which is given as "STATUS CODE MESSAGE". */
int nginx_errors_print(const struct nginx_errors *site, struct slice error, struct buf *out,
		       struct error *err);
