/* Reading a file of an image, through a container of it that need not run. */
#pragma once

#include "launcher/docker/client.h"

/*
 * Adds the content to `out`, following links. A path that leads to no regular file adds nothing.
 * The answer is trusted as the image is: never use this on a container that has run a job.
 */
int docker_read_file(struct docker *docker, const char *container, const char *path,
		     struct buf *out, struct error *err);
