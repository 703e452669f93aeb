/* The sockets on which nginx reaches the two pools. */
#pragma once

#include "config/settings.h"

struct listeners {
	int request;
	int stream;
};

/*
 * Takes the sockets named "request" and "stream" from systemd, or else makes them in CEE_RUN_DIR,
 * closed to all but CEE_USER and API_SOCKET_GROUP. Call it before giving up root.
 */
int listeners_open(const struct settings *settings, struct listeners *out, struct error *err);
void listeners_close(struct listeners *listeners);
