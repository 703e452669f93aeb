/*
 * Names that a tenant gives to its blobs, for an API whose clients choose their own ids for files.
 * They are a cache: a name holds no blob, and a tenant's oldest go when it has too many.
 */
#pragma once

#include "store/blobs/blobs.h"

#define BLOB_NAMES_MAX 10000
#define BLOB_NAME_MAX_BYTES 128

/* Makes the name stand for this digest, in place of any other. */
int blob_name_set(struct store *store, const char *tenant, const char *name, const char *digest,
		  struct error *err);

/* Adds each name's digest to `digests`. -ENOENT if one of the names is not known. */
int blob_names_find(struct store *store, const char *tenant, const struct strv *names,
		    struct strv *digests, struct error *err);
