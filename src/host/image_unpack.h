/* Copies a Docker image's files into a folder. */
#pragma once

#include "launcher/docker/client.h"

/*
 * `folder` is empty, and no other process unpacks into it. Its files get the caller as their owner,
 * and no set-id bits. Devices are left out. It changes the working folder and the umask meanwhile,
 * so the caller has no other thread.
 */
int image_unpack(struct docker *docker, const char *image_id, const char *folder,
		 struct error *err);
