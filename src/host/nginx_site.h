/*
 * cee's files in the system's nginx. Each starts with a line that marks it as cee's; one without
 * that line is the operator's, and is never changed.
 */
#pragma once

#include "host/nginx_config.h"

#define NGINX_SYSTEM_DIR "/etc/nginx"

struct nginx_site {
	const struct settings *settings;
	/* The folder of nginx.conf. */
	const char *dir;
};

enum site_state {
	SITE_ABSENT,
	/* The file lacks the mark: the operator has taken it over. */
	SITE_OPERATORS,
	/* It differs from what the present settings would give. */
	SITE_STALE,
	SITE_CURRENT
};

/* Adds what the file of this form should hold. `prefix` is for NGINX_SNIPPET. */
int nginx_site_render(const struct nginx_site *site, enum nginx_form form, const char *prefix,
		      struct buf *out, struct error *err);
enum site_state nginx_site_state(const struct nginx_site *site, enum nginx_form form);

/* Runs `nginx -T`, and fails with nginx's complaint. `dump` gets the whole configuration. */
int nginx_site_test(const struct nginx_site *site, struct buf *dump, struct error *err);

/* The three below make nginx reload. On a failure they leave its files as they were. */

/* Installs the site, or with a `prefix` the snippet. */
int nginx_site_install(const struct nginx_site *site, const char *prefix, struct error *err);
/* Writes again whichever of the two is installed. */
int nginx_site_refresh(const struct nginx_site *site, struct error *err);
int nginx_site_remove(const struct nginx_site *site, struct error *err);
