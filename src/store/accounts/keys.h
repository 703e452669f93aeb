/*
 * Tenants' API keys. A key is "cee_", a public id, "_" and 192 random bits. Only its SHA-256 is
 * stored; nobody can guess that many random bits, so a slow password hash would add nothing.
 */
#pragma once

#include "store/redis/store.h"

/* Buffer sizes, which include the terminating NUL. */
#define TENANT_NAME_SIZE 65
#define KEY_ID_SIZE 17
#define KEY_SIZE 70

struct key_info {
	char id[KEY_ID_SIZE];
	char tenant[TENANT_NAME_SIZE];
	int64_t created_us;
};

/* -EINVAL, with the cause, unless the name is 1 to 64 bytes of printable UTF-8. */
int keys_check_tenant(const char *tenant, struct error *err);

/* Writes a new key to `key`. From then on the API needs a key, even if all are revoked. */
int keys_create(struct store *store, const char *tenant, char key[KEY_SIZE], struct error *err);
/* Looks up the key that a client sent. -ENOENT if it is unknown or revoked. */
int keys_find(struct store *store, struct slice key, struct key_info *out, struct error *err);
/* Takes the key's id, or the key itself. -ENOENT if there is no such key. */
int keys_revoke(struct store *store, struct slice id_or_key, struct error *err);
/* Adds to `out` those of `ids`, which is not empty, that name no key. */
int keys_find_revoked(struct store *store, const struct strv *ids, struct strv *out,
		      struct error *err);
/* Sorted by tenant, then oldest first. The caller frees the array. */
int keys_list(struct store *store, struct key_info **out, size_t *count, struct error *err);
/* Whether a key was ever created. */
int keys_required(struct store *store, bool *out, struct error *err);
