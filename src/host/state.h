/* An instance's folders and pid files. */
#pragma once

#include "base/error.h"
#include "base/process.h"
#include "config/settings.h"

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
