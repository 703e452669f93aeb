/* The address and port that nginx is to listen on. */
#pragma once

#include "config/settings.h"

/* Whether LISTEN_ADDRESS and PORT can be bound. */
int port_check(const struct settings *settings, struct error *err);
/*
 * The same, and keeps other instances off the port while the returned descriptor is open. nginx
 * binds with SO_REUSEPORT, so two that start together would otherwise share it.
 */
int port_claim(const struct settings *settings, struct error *err);

/* A socket that listens on LISTEN_ADDRESS and PORT with SO_REUSEPORT, and stays open across exec.
 */
int port_listen(const struct settings *settings, struct error *err);
