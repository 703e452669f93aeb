/* Images, by a reference such as "cee-c:latest" or "registry:5000/c@sha256:...". */
#pragma once

#include "launcher/backend.h"
#include "launcher/docker/client.h"

/*
 * -ENOENT when the daemon has no such image; one with another digest than the reference pins is
 * no such image. `details`, unless NULL, gets the daemon's whole answer (Size, Config.Env, ...).
 */
int docker_image_inspect(struct docker *docker, const char *reference, struct sandbox_image *out,
			 cJSON **details, struct error *err);

/* Gets a line of text for each step, and at most one a second while layers download. */
typedef void docker_progress_fn(void *context, const char *line);

/* A reference without tag or digest means "latest". `progress` may be NULL. */
int docker_image_pull(struct docker *docker, const char *reference, docker_progress_fn *progress,
		      void *context, struct error *err);
