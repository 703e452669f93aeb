/* A registry's credentials, as `docker login` has stored them. The daemon keeps none of its own. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/*
 * Adds the value of the header X-Registry-Auth for pulling an image, or nothing if this user has
 * not logged in to its registry. They come from config.json in DOCKER_CONFIG, else in ~/.docker, or
 * from the credential helper that it names.
 */
int docker_registry_auth(const char *reference, struct buf *out, struct error *err);
