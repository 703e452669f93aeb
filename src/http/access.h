/* Who is calling: the operator, a tenant, or nobody. */
#pragma once

#include "store/accounts/keys.h"
#include "store/accounts/tenants.h"

/* What Redis said of a key is trusted for this long, so a revoked key works no longer. */
#define ACCESS_CACHE_MS 500

struct caller {
	/* Sees everything. With no key configured, everyone is. */
	bool is_operator;
	/* No key is configured. */
	bool api_is_open;
	/* Whom the caller's jobs belong to. */
	char tenant[TENANT_NAME_SIZE];
	/* The public id of the tenant's key; empty for the operator. */
	char key_id[KEY_ID_SIZE];
	/* The tenant's own; all 0 for the operator. */
	struct tenant_limits limits;
};

/* The tenant whose jobs the caller may see, or NULL for everyone's. */
const char *caller_scope(const struct caller *caller);

/* The operator's keys, and the tenants' keys that one process has seen lately. */
struct keyring;

struct keyring *keyring_new(const struct settings *settings, struct store *store);
void keyring_free(struct keyring **keyring);

/* `key` may be empty. -EKEYREJECTED if it opens nothing; other failures are Redis's. */
int keyring_identify(struct keyring *keyring, struct slice key, struct caller *out,
		     struct error *err);
/* False, with `out` unchanged, unless `key` is one of the operator's. */
bool keyring_identify_operator(const struct keyring *keyring, struct slice key, struct caller *out);
/* False also if Redis cannot tell. */
bool keyring_has_keys(struct keyring *keyring);
