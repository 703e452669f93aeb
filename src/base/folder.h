/*
 * Working in a folder where a less privileged account can plant links. The functions that take a
 * `name` act on that entry of the open folder `folder_fd`, and follow no link.
 */
#pragma once

#include "base/error.h"
#include "base/process.h"

/*
 * Opens the folder at the absolute `path`, and makes what is missing of it: the folder itself with
 * `mode`, its parents with 0755. Called by root, fails with -EPERM if `account` could redirect the
 * path: if it could replace a folder above, or has made a link on the way. Returns the descriptor.
 */
int folder_open(const char *path, mode_t mode, const struct account *account, struct error *err);

/*
 * Makes a folder for the account named `user` alone, as folder_open() would. One that is there
 * already changes hands only if it is root's and empty, so a mistyped path gives nothing away.
 */
int folder_provide(const char *path, const char *user, struct error *err);

/*
 * Opens the regular file `name` with `flags`, provided that `owner` owns it and that it has no
 * other name: -EPERM if not. Returns the descriptor.
 */
int folder_open_file(int folder_fd, const char *name, int flags, uid_t owner);

/* Opens the caller's own file `name`. Anything else of that name is replaced by an empty file. */
int folder_claim_file(int folder_fd, const char *name, int flags, mode_t mode);

/* As rm -rf, within one file system. It is no error if there is nothing to remove. */
int folder_remove(int folder_fd, const char *name);

/* An O_PATH descriptor of the socket `name`; -EPERM if that is a link, whether symbolic or hard. */
int folder_open_socket(int folder_fd, const char *name);

/* As io_connect_unix(), but the last part of `path` must be no link. */
int folder_connect(const char *path, struct error *err);
