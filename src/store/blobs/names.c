#include "store/blobs/names.h"

#include "base/alloc.h"
#include "store/scripts.h"

/* The format's version, before each digest. A name in another format counts as unknown. */
#define FORMAT_MARK "1:"

int blob_name_set(struct store *store, const char *tenant, const char *name, const char *digest,
		  struct error *err)
{
	auto_free char *value = xasprintf(FORMAT_MARK "%s", digest);
	auto_args struct store_args args = script_args(store);
	store_arg(&args, tenant);
	store_arg(&args, name);
	store_arg(&args, value);
	store_arg_int(&args, BLOB_NAMES_MAX);
	store_arg_int(&args, store_settings(store)->blob_ttl_days * SECONDS_PER_DAY);
	return store_run(store, &script_blob_name, &args, NULL, err);
}

int blob_names_find(struct store *store, const char *tenant, const struct strv *names,
		    struct strv *digests, struct error *err)
{
	auto_free char *key = xasprintf("cee:blob_names:%s", tenant);
	auto_args struct store_args args = { 0 };
	store_arg(&args, "HMGET");
	store_arg(&args, key);
	for (size_t i = 0; i < names->count; i++)
		store_arg(&args, names->items[i]);
	auto_reply redisReply *reply = NULL;
	int r = store_command(store, &args, &reply, err);
	for (size_t i = 0; i < names->count && r == 0; i++) {
		struct slice value = reply_slice(reply_at(reply, i));
		struct digest_text digest;
		if (!slice_consume(&value, FORMAT_MARK) || !blob_digest_parse(value, &digest))
			return error_set(err, ENOENT, "no blob has that name");
		strv_add(digests, digest.text);
	}
	return r;
}
