/* Turns a Docker image into a root file system. This is the native backend's only use of Docker. */
#pragma once

#include "config/settings.h"
#include "launcher/docker/client.h"

/*
 * Exports a local image, and drops its older roots that no sandbox uses. Returns 1, or 0 if the
 * export was up to date. Safe beside running workers and other exports.
 */
int rootfs_export(const struct settings *settings, struct docker *docker, const char *image,
		  struct error *err);
