/* The address and port that nginx is to listen on. */
#pragma once

#include "config/settings.h"

struct port {
	const char *setting;
	int number;
};

struct port_list {
	struct port items[2];
	size_t count;
};

/* PORT, and JUDGE0_PORT if it is set. */
struct port_list ports_of(const struct settings *settings);

/* Whether the port can be bound on LISTEN_ADDRESS. */
int port_check(const struct settings *settings, struct port port, struct error *err);
/*
 * The same for all ports, and keeps other instances off PORT while the returned descriptor is open.
 * nginx binds with SO_REUSEPORT, so two that start together would otherwise share it.
 */
int port_claim(const struct settings *settings, struct error *err);

/* A socket that listens on the port with SO_REUSEPORT, and stays open across exec. */
int port_listen(const struct settings *settings, struct port port, struct error *err);
