/*
 * The uids that jobs get under runc. The kernel keeps some allowances for each uid, such as inotify
 * instances and pipe buffers, so jobs that shared one could use up each other's.
 *
 * This module only offers candidates. A container claims one by taking it as its name.
 */
#pragma once

#include <sys/types.h>

#include "base/json.h"
#include "config/settings.h"

/* Is the daemon's answer to /info that of one which maps a container's ids to others? */
bool docker_remaps_uids(const cJSON *info);

/* A random uid that the daemon's containers may have. */
uid_t docker_draw_uid(const struct settings *settings, bool remapped);

/* Does the host have another use for this uid: an account, or native jobs? */
bool docker_uid_is_reserved(const struct settings *settings, uid_t uid);

/* The uid that a process has on the host. 0 or a negative errno. */
int docker_host_uid_of(pid_t pid, uid_t *out);
