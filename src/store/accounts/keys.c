#include "store/accounts/keys.h"

#include <inttypes.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/base64.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/utf8.h"

/*
 * The Redis hash that maps each key's id to "DIGEST CREATED_US TENANT". It also has REQUIRED_FIELD
 * once any key was created. That is never removed, so revoking the last key does not open the API.
 */
#define KEYS_HASH "cee:keys"
#define REQUIRED_FIELD "required"

#define KEY_PREFIX "cee_"
#define ID_BYTES 8
#define SECRET_BYTES 24

int keys_check_tenant(const char *tenant, struct error *err)
{
	struct slice name = slice_of(tenant);
	auto_buf struct buf printable = { 0 };
	utf8_printable(&printable, name);
	if (!name.len || name.len >= TENANT_NAME_SIZE)
		return error_set(err, EINVAL, "a tenant's name must have 1 to %d bytes",
				 TENANT_NAME_SIZE - 1);
	if (!slice_equal(buf_slice(&printable), name))
		return error_set(err, EINVAL,
				 "a tenant's name must be printable UTF-8, unlike \"%s\"",
				 buf_text(&printable));
	if (slice_trim(name).len != name.len)
		return error_set(err, EINVAL, "a tenant's name must not start or end with a space");
	return 0;
}

/* The public id inside a key. Empty if `key` does not have the form of a key. */
static struct slice id_of_key(struct slice key)
{
	if (key.len != KEY_SIZE - 1 || !slice_consume(&key, KEY_PREFIX))
		return SLICE("");
	return slice_at(key, 0, KEY_ID_SIZE - 1);
}

/* Runs COMMAND KEYS_HASH FIELD. `field` is empty for a command that takes none. */
static int keys_hash_command(struct store *store, const char *command, struct slice field,
			     redisReply **out, struct error *err)
{
	auto_args struct store_args args = { 0 };
	store_arg(&args, command);
	store_arg(&args, KEYS_HASH);
	if (field.len)
		store_arg_slice(&args, field);
	return store_command(store, &args, out, err);
}

static bool parse_entry(struct slice id, struct slice entry, struct digest *digest,
			struct key_info *info)
{
	auto_buf struct buf bytes = { 0 };
	struct slice encoded;
	struct slice created;
	if (id.len != KEY_ID_SIZE - 1 || !slice_split(&entry, ' ', &encoded) ||
	    !slice_split(&entry, ' ', &created) || !entry.len || entry.len >= TENANT_NAME_SIZE ||
	    base64_decode(&bytes, encoded) < 0 || bytes.len != sizeof(digest->bytes) ||
	    slice_to_int(created, 0, INT64_MAX, &info->created_us) < 0)
		return false;
	memcpy(digest->bytes, bytes.data, bytes.len);
	snprintf(info->id, sizeof(info->id), "%.*s", SLICE_ARGS(id));
	snprintf(info->tenant, sizeof(info->tenant), "%.*s", SLICE_ARGS(entry));
	return true;
}

int keys_create(struct store *store, const char *tenant, char key[KEY_SIZE], struct error *err)
{
	unsigned char random[ID_BYTES + SECRET_BYTES];
	if (RAND_bytes(random, sizeof(random)) != 1)
		return error_set(err, EIO, "libcrypto has no random bytes to give");
	auto_buf struct buf text = { 0 };
	buf_add_text(&text, KEY_PREFIX);
	for (size_t i = 0; i < sizeof(random); i++)
		buf_printf(&text, "%s%02x", i == ID_BYTES ? "_" : "", random[i]);

	struct digest digest = digest_of(buf_slice(&text));
	auto_buf struct buf entry = { 0 };
	base64_encode(&entry, (struct slice){ (const char *)digest.bytes, sizeof(digest.bytes) });
	buf_printf(&entry, " %" PRId64 " %s", clock_unix_us(), tenant);

	auto_args struct store_args args = { 0 };
	store_arg(&args, "HSET");
	store_arg(&args, KEYS_HASH);
	store_arg(&args, REQUIRED_FIELD);
	store_arg_int(&args, 1);
	store_arg_slice(&args, id_of_key(buf_slice(&text)));
	store_arg_slice(&args, buf_slice(&entry));
	int r = store_command(store, &args, NULL, err);
	if (r == 0)
		memcpy(key, text.data, KEY_SIZE);
	return r;
}

int keys_find(struct store *store, struct slice key, struct key_info *out, struct error *err)
{
	struct slice id = id_of_key(key);
	auto_reply redisReply *reply = NULL;
	int r = id.len ? keys_hash_command(store, "HGET", id, &reply, err) : 0;
	if (r < 0)
		return r;
	struct digest given = digest_of(key);
	struct digest stored;
	struct key_info info;
	if (!parse_entry(id, reply_slice(reply), &stored, &info) || !digest_equal(&given, &stored))
		return error_set(err, ENOENT, "there is no such key");
	*out = info;
	return 0;
}

int keys_revoke(struct store *store, struct slice id_or_key, struct error *err)
{
	struct slice id = id_or_key.len == KEY_ID_SIZE - 1 ? id_or_key : id_of_key(id_or_key);
	auto_reply redisReply *reply = NULL;
	int r = id.len ? keys_hash_command(store, "HDEL", id, &reply, err) : 0;
	if (r == 0 && !reply_int(reply))
		return error_set(err, ENOENT,
				 "there is no such key; `cee keys list` shows the ids");
	return r;
}

int keys_find_revoked(struct store *store, const struct strv *ids, struct strv *out,
		      struct error *err)
{
	auto_args struct store_args args = { 0 };
	store_arg(&args, "HMGET");
	store_arg(&args, KEYS_HASH);
	for (size_t i = 0; i < ids->count; i++)
		store_arg(&args, ids->items[i]);
	auto_reply redisReply *reply = NULL;
	int r = store_command(store, &args, &reply, err);
	for (size_t i = 0; r == 0 && i < ids->count; i++)
		if (!reply_slice(reply_at(reply, i)).len)
			strv_add(out, ids->items[i]);
	return r;
}

static int compare_keys(const void *left, const void *right)
{
	const struct key_info *a = left;
	const struct key_info *b = right;
	int order = strcmp(a->tenant, b->tenant);
	return order ? order : (a->created_us > b->created_us) - (a->created_us < b->created_us);
}

int keys_list(struct store *store, struct key_info **out, size_t *count, struct error *err)
{
	auto_reply redisReply *reply = NULL;
	int r = keys_hash_command(store, "HGETALL", SLICE(""), &reply, err);
	if (r < 0)
		return r;
	*out = xcalloc(reply_count(reply) / 2 + 1, sizeof(**out));
	*count = 0;
	for (size_t i = 0; i + 1 < reply_count(reply); i += 2) {
		struct digest digest;
		if (parse_entry(reply_slice(reply_at(reply, i)),
				reply_slice(reply_at(reply, i + 1)), &digest, *out + *count))
			++*count;
	}
	qsort(*out, *count, sizeof(**out), compare_keys);
	return 0;
}

int keys_required(struct store *store, bool *out, struct error *err)
{
	auto_reply redisReply *reply = NULL;
	int r = keys_hash_command(store, "HEXISTS", SLICE(REQUIRED_FIELD), &reply, err);
	if (r == 0)
		*out = reply_int(reply) != 0;
	return r;
}
