/*
 * An instance's folders and pid files. CEE_USER can add names to the state folder, so root trusts
 * nothing that it finds there: see base/folder.h.
 */
#pragma once

#include "base/error.h"
#include "base/process.h"
#include "config/settings.h"

/*
 * Makes the state and run folders, and returns a descriptor of the first. Called by root, lets
 * `account` add files there, but neither replace those of root nor move the folders. Fails if the
 * account cannot reach them, or if a socket's path would be too long.
 */
int state_open(const struct settings *settings, const struct account *account, struct error *err);

/* Makes the folder `name` in `parent_fd` the account's own, and closed to all others. */
int state_private_dir(int parent_fd, const char *name, const struct account *account,
		      struct error *err);

/* Locks and writes serve.pid. Returns the descriptor that holds the lock; -EBUSY if it is taken. */
int state_lock(const struct settings *settings, int state_fd, const struct account *account,
	       struct error *err);

/* Writes NAME.pid, or removes it when `pid` is 0. A failure is logged. */
void state_set_pid(int state_fd, const char *name, pid_t pid);
