/* Making a sandbox's container: drawing its uid, writing its own files, and starting it. */
#pragma once

#include "launcher/backend.h"

/* The member `create` of `docker_backend`. */
int container_create(struct backend *backend, const struct sandbox_plan *plan, struct sandbox **out,
		     struct error *err);
