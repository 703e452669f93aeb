#include "http/access.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/digest.h"
#include "job/result/record.h"

#define CACHED_KEYS 256

struct cached_key {
	struct digest digest;
	struct caller caller;
	int64_t until_ms;
};

struct keyring {
	const struct settings *settings;
	struct store *store;
	struct digest *operator_digests;
	int64_t open_until_ms;
	struct cached_key cache[CACHED_KEYS];
};

const char *caller_scope(const struct caller *caller)
{
	return caller->is_operator ? NULL : caller->tenant;
}

struct keyring *keyring_new(const struct settings *settings, struct store *store)
{
	struct keyring *keyring = xcalloc(1, sizeof(*keyring));
	keyring->settings = settings;
	keyring->store = store;
	keyring->operator_digests = xcalloc(settings->api_keys.count + 1, sizeof(struct digest));
	for (size_t i = 0; i < settings->api_keys.count; i++)
		keyring->operator_digests[i] = digest_of(slice_of(settings->api_keys.items[i]));
	return keyring;
}

void keyring_free(struct keyring **keyring)
{
	if (*keyring)
		free((*keyring)->operator_digests);
	free(TAKE_PTR(*keyring));
}

static bool is_operator_key(const struct keyring *keyring, const struct digest *digest)
{
	bool found = false;
	for (size_t i = 0; i < keyring->settings->api_keys.count; i++)
		found |= digest_equal(digest, &keyring->operator_digests[i]);
	return found;
}

static int identify_tenant(struct keyring *keyring, struct slice key, const struct digest *digest,
			   struct caller *out, struct error *err)
{
	int64_t now_ms = clock_ms();
	struct cached_key *cached = &keyring->cache[digest->bytes[0] % CACHED_KEYS];
	if (now_ms >= cached->until_ms || !digest_equal(digest, &cached->digest)) {
		struct key_info info;
		struct tenant_limits limits;
		int r = keys_find(keyring->store, key, &info, err);
		if (r == 0)
			r = store_get_limits(keyring->store, info.tenant, &limits, err);
		if (r < 0)
			return r == -ENOENT ? -EKEYREJECTED : r;
		*cached = (struct cached_key){
			.digest = *digest,
			.caller.limits = limits,
			.until_ms = now_ms + ACCESS_CACHE_MS,
		};
		memcpy(cached->caller.tenant, info.tenant, sizeof(info.tenant));
		memcpy(cached->caller.key_id, info.id, sizeof(info.id));
	}
	*out = cached->caller;
	return 0;
}

static int check_open(struct keyring *keyring, struct error *err)
{
	if (keyring->settings->api_keys.count || keyring->settings->require_api_key)
		return -EKEYREJECTED;
	int64_t now_ms = clock_ms();
	if (now_ms < keyring->open_until_ms)
		return 0;
	bool required;
	int r = keys_required(keyring->store, &required, err);
	if (r < 0)
		return r;
	if (required)
		return -EKEYREJECTED;
	keyring->open_until_ms = now_ms + ACCESS_CACHE_MS;
	return 0;
}

static const struct caller the_operator = { .is_operator = true, .tenant = RECORD_DEFAULT_TENANT };

bool keyring_identify_operator(const struct keyring *keyring, struct slice key, struct caller *out)
{
	struct digest digest = digest_of(key);
	if (!is_operator_key(keyring, &digest))
		return false;
	*out = the_operator;
	return true;
}

int keyring_identify(struct keyring *keyring, struct slice key, struct caller *out,
		     struct error *err)
{
	if (key.len) {
		if (keyring_identify_operator(keyring, key, out))
			return 0;
		struct digest digest = digest_of(key);
		int r = identify_tenant(keyring, key, &digest, out, err);
		if (r != -EKEYREJECTED)
			return r;
	}
	int r = check_open(keyring, err);
	if (r < 0)
		return r;
	*out = the_operator;
	out->api_is_open = true;
	return 0;
}

bool keyring_has_keys(struct keyring *keyring)
{
	struct error err;
	return check_open(keyring, &err) == -EKEYREJECTED;
}
