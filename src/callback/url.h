/*
 * Which URLs a callback may go to. libcurl alone parses them, and a transfer is given the parsed
 * URL, so the host that was checked is the one that is called.
 */
#pragma once

#include <curl/curl.h>
#include <sys/socket.h>

#include "config/settings.h"
#include "job/callback.h"

#define CALLBACK_MAX_URL_BYTES 2048

/* -EINVAL if an entry of CALLBACK_ALLOWED_HOSTS is neither HOST nor HOST:PORT. */
int callback_hosts_check(const struct strv *allowed_hosts, struct error *err);

/* Starts zeroed. */
struct callback_url {
	/* Its host is spelled as in the list. */
	CURLU *parsed;
	/* HOST:PORT */
	char *receiver;
};

void callback_url_free(struct callback_url *url);
#define auto_callback_url CLEANUP(callback_url_free)

/*
 * -EINVAL for text that is no plain http or https URL, and -EACCES if its host is not allowed. The
 * message goes on from the name of a field ("must be ..."), and quotes only the host and port.
 */
int callback_url_parse(const struct strv *allowed_hosts, struct slice text,
		       struct callback_url *out, struct error *err);

/* For a front end: fails likewise, or gives a job its callback. Blank text is no callback. */
int callback_url_accept(const struct settings *settings, struct slice text,
			const struct callback_form *form, struct job_callback *out,
			struct error *err);

/* In 169.254.0.0/16 or fe80::/10, or an IPv6 address that stands for one of the former. */
bool address_is_link_local(const struct sockaddr *address);
