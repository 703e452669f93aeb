/* Renders nginx/cee.conf.in, the one template behind every way of putting nginx before cee. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "config/settings.h"

enum nginx_form {
	NGINX_INSTANCE,	    /* the whole configuration of a private nginx, in the foreground */
	NGINX_SITE,	    /* a server of its own, to include in an http block */
	NGINX_SNIPPET,	    /* one location, to include in a server block */
	NGINX_SNIPPET_HTTP, /* the zones and maps that the snippet needs, for the http block */
};

struct nginx_options {
	enum nginx_form form;
	const char *web_dir;	/* holds playground/, dashboard/ and assets/ */
	const char *access_log; /* a file, or NULL for none; an instance logs only its 5xx there */
	const char *prefix;	/* NGINX_SNIPPET: such as "/cee"; NULL or "/" for the whole site */

	/* NGINX_INSTANCE only. Run it as `nginx -p TEMP_DIR -e stderr -c FILE`. */
	const char *pid_file;
	const char *temp_dir; /* must exist; nginx makes its folders in it */
};

/*
 * Appends the configuration to `out`. The address, sockets and limits come from `settings`.
 * Fails with -EINVAL, naming the value, if one cannot be written safely in nginx's syntax.
 */
int nginx_config_render(const struct settings *settings, const struct nginx_options *options,
			struct buf *out, struct error *err);
