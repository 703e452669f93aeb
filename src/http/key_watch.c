#include "http/key_watch.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "store/accounts/keys.h"

struct watched_key {
	char id[KEY_ID_SIZE];
	size_t connections;
	bool revoked;
	LIST_ENTRY(watched_key) in_watch;
};

struct watched_key *key_watch_add(struct key_watch *watch, const char *id)
{
	if (!*id)
		return NULL;
	struct watched_key *key = LIST_FIRST(&watch->keys);
	while (key && strcmp(key->id, id) != 0)
		key = LIST_NEXT(key, in_watch);
	if (!key) {
		key = xcalloc(1, sizeof(*key));
		snprintf(key->id, sizeof(key->id), "%s", id);
		LIST_INSERT_HEAD(&watch->keys, key, in_watch);
	}
	key->connections++;
	return key;
}

void key_watch_remove(struct watched_key **key)
{
	struct watched_key *removed = TAKE_PTR(*key);
	if (!removed || --removed->connections)
		return;
	LIST_REMOVE(removed, in_watch);
	free(removed);
}

bool key_watch_check(struct key_watch *watch, struct store *store)
{
	auto_strv struct strv ids = { 0 };
	auto_strv struct strv revoked = { 0 };
	struct watched_key *key;
	for (key = LIST_FIRST(&watch->keys); key; key = LIST_NEXT(key, in_watch))
		strv_add(&ids, key->id);
	struct error err;
	if (!ids.count || keys_find_revoked(store, &ids, &revoked, &err) < 0)
		return false;
	for (key = LIST_FIRST(&watch->keys); key; key = LIST_NEXT(key, in_watch))
		key->revoked = strv_contains(&revoked, key->id);
	return revoked.count;
}

bool key_is_revoked(const struct watched_key *key)
{
	return key && key->revoked;
}
