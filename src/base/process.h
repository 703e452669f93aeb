/* Running other programs, and giving up root. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/confinement.h"
#include "base/error.h"

/* The path of a program, from PATH or the sbin folders; NULL if there is none. Caller frees. */
char *process_find(const char *name);

/* Replaces this process, with default signal handling. Returns only on failure. */
int process_exec(const char *const argv[], struct error *err);

/*
 * Runs a program to its end, and returns its exit code (128 + signal) or a negative errno.
 * With `output`, up to 1 MiB of its stdout and stderr go there; without, to our own.
 * After `timeout_ms` (0 is none) it is killed: -ETIMEDOUT.
 */
int process_run(const char *const argv[], struct buf *output, int64_t timeout_ms,
		struct error *err);

/* The account that the unprivileged processes run as. */
struct account {
	char name[64];
	char home[256];
	uid_t uid;
	gid_t gid;
};

/* Called by root, looks up the named account, which must not be root. Else gives the caller's. */
int process_account(const char *name, struct account *out, struct error *err);

/*
 * As root, becomes that account for good, with its primary group alone and its HOME. In every case
 * sets no-new-privileges, makes the process undumpable and keeps its parent-death signal.
 */
int process_drop_privileges(const char *name, struct error *err);

/* From now on process_drop_privileges() also enters this confinement, which is not copied. */
void process_set_confinement(const struct confinement *plan);

/* Raises the soft limit on open descriptors to the hard one. */
void process_raise_file_limit(void);
