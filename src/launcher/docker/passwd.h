/* A job's /etc/passwd. Programs look up their own user, and fail if it has no name. Pure. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"

/* The uid and gid of `nobody`, whom images are made for. */
#define NOBODY_ID 65534

/*
 * Adds the image's accounts, with `uid` in place of NOBODY_ID: so the job has that account's name
 * and home. An image without the account gets one.
 */
void docker_passwd_for_uid(struct slice image_passwd, uid_t uid, struct buf *out);
