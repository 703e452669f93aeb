/* What an instance claims on its host: folders, pid files and a port. */
#pragma once

#include "base/error.h"
#include "base/process.h"
#include "base/settings.h"

/*
 * Makes the state and run folders, and lets `account` add files there but not replace those of
 * root. Fails if the account cannot reach them, or if a socket's path would be too long.
 */
int state_prepare(const struct settings *settings, const struct account *account,
		  struct error *err);

/* Makes the folder `path` the account's own, and closed to all others. */
int state_private_dir(const char *path, const struct account *account, struct error *err);

/* Locks and writes serve.pid. Returns the descriptor that holds the lock; -EBUSY if it is taken. */
int state_lock(const struct settings *settings, struct error *err);

/* Writes NAME.pid, or removes it when `pid` is 0. A failure is logged. */
void state_set_pid(const struct settings *settings, const char *name, pid_t pid);

/* Whether LISTEN_ADDRESS and PORT can be bound. */
int state_check_port(const struct settings *settings, struct error *err);
/*
 * The same, and keeps other instances off the port while the returned descriptor is open. nginx
 * binds with SO_REUSEPORT, so two that start together would otherwise share it.
 */
int state_claim_port(const struct settings *settings, struct error *err);
