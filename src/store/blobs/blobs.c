#include "store/blobs/blobs.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "config/disk.h"
#include "store/scripts.h"

int blobs_open(struct store *store, struct blobs **out, struct error *err)
{
	auto_blobs struct blobs *blobs = xcalloc(1, sizeof(*blobs));
	blobs->store = store;
	int r = objects_open(store_settings(store), &blobs->objects, err);
	if (r == 0)
		*out = TAKE_PTR(blobs);
	return r;
}

void blobs_close(struct blobs **blobs)
{
	if (*blobs)
		objects_close(&(*blobs)->objects);
	free(TAKE_PTR(*blobs));
}

bool blob_digest_parse(struct slice text, struct digest_text *out)
{
	struct digest_text digest = { 0 };
	if (text.len != sizeof(digest.text) - 1)
		return false;
	for (size_t i = 0; i < text.len; i++) {
		if (!isxdigit((unsigned char)text.data[i]))
			return false;
		digest.text[i] = (char)tolower((unsigned char)text.data[i]);
	}
	*out = digest;
	return true;
}

struct store_args blob_script_args(const struct blobs *blobs, const struct store_id *id,
				   const char *tenant, const char *digest)
{
	struct store_args args = script_args(blobs->store);
	store_arg(&args, id->text);
	store_arg(&args, tenant);
	store_arg(&args, digest);
	return args;
}

static bool on_same_disk(const char *one, const char *other)
{
	struct stat first;
	struct stat second;
	return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev;
}

void blobs_add_room_args(const struct blobs *blobs, struct store_args *args)
{
	const struct settings *settings = store_settings(blobs->store);
	store_arg_int(args, settings->max_blob_store_mb);
	struct disk_space disk = disk_space_of(settings, settings->blob_dir);
	if (!disk.known)
		return;
	store_arg_int(args, disk.free_bytes);
	store_arg_int(args, disk.reserve_bytes);
	store_arg_int(args, on_same_disk(settings->blob_dir, settings->redis_data_dir));
}

/* The scripts cut the joined digests apart by their length alone, so each is checked first. */
static int check_digests(const struct strv *digests, struct error *err)
{
	if (digests->count > BLOBS_MAX_NAMED)
		return error_set(err, E2BIG, "more than %d blobs are named", BLOBS_MAX_NAMED);
	for (size_t i = 0; i < digests->count; i++) {
		struct digest_text parsed;
		if (!blob_digest_parse(slice_of(digests->items[i]), &parsed) ||
		    strcmp(parsed.text, digests->items[i]) != 0)
			return error_set(err, EINVAL, "a blob's name is not a SHA-256 in hex");
	}
	return 0;
}

int blobs_add_pin_args(struct blobs *blobs, const struct strv *digests, struct store_args *args,
		       struct error *err)
{
	auto_strv struct strv distinct = { 0 };
	strv_add_all(&distinct, digests);
	strv_sort_unique(&distinct);
	struct store_id id = { 0 };
	int r = check_digests(&distinct, err);
	if (r == 0 && distinct.count > 0)
		r = objects_id(blobs->objects, &id, err);
	auto_free char *joined = strv_join(&distinct, "");
	store_arg(args, id.text);
	store_arg(args, joined);
	return r;
}

static int find(struct blobs *blobs, const char *tenant, const struct strv *digests,
		struct store_id *id, redisReply **out, struct error *err)
{
	int r = check_digests(digests, err);
	if (r == 0)
		r = objects_id(blobs->objects, id, err);
	if (r < 0)
		return r;
	auto_free char *joined = strv_join(digests, "");
	auto_args struct store_args args = blob_script_args(blobs, id, tenant, joined);
	return store_run(blobs->store, &script_blob_find, &args, out, err);
}

static struct blob read_entry(const redisReply *entry)
{
	struct blob blob = { .size = reply_int(reply_at(entry, 0)),
			     .damaged = reply_int(reply_at(entry, 2)) != 0 };
	blob.held = reply_count(entry) > 0 && !blob.damaged;
	snprintf(blob.object.text, sizeof(blob.object.text), "%s", reply_text(reply_at(entry, 1)));
	return blob;
}

int blobs_find(struct blobs *blobs, const char *tenant, const char *digest, struct blob *out,
	       struct error *err)
{
	auto_strv struct strv digests = { 0 };
	strv_add(&digests, digest);
	struct store_id id;
	auto_reply redisReply *reply = NULL;
	int r = find(blobs, tenant, &digests, &id, &reply, err);
	if (r < 0)
		return r;
	*out = read_entry(reply_at(reply, 0));
	out->store = id;
	memcpy(out->digest.text, digest, sizeof(out->digest.text));
	return 0;
}

int blobs_find_sizes(struct blobs *blobs, const char *tenant, const struct strv *digests,
		     int64_t *sizes, struct strv *missing, struct error *err)
{
	if (digests->count == 0)
		return 0;
	struct store_id id;
	auto_reply redisReply *reply = NULL;
	int r = find(blobs, tenant, digests, &id, &reply, err);
	if (r < 0)
		return r;
	auto_strv struct strv absent = { 0 };
	for (size_t i = 0; i < digests->count; i++) {
		struct blob blob = read_entry(reply_at(reply, i));
		sizes[i] = blob.held ? blob.size : -1;
		if (!blob.held)
			strv_add(&absent, digests->items[i]);
	}
	strv_sort_unique(&absent);
	if (missing)
		strv_add_all(missing, &absent);
	return 0;
}

int blobs_read(struct blobs *blobs, const struct blob *blob, int64_t offset, int64_t length,
	       struct object_reader **out, struct error *err)
{
	if (offset < 0 || length < 0 || offset > blob->size - length)
		return error_set(err, ERANGE, "the range is not within the blob");
	return object_reader_open(blobs->objects, blob->object.text, offset, length, out, err);
}

void blobs_note_check(struct blobs *blobs, const char *tenant, const struct blob *blob,
		      bool is_sound)
{
	if (is_sound && !blob->damaged)
		return;
	auto_args struct store_args args =
		blob_script_args(blobs, &blob->store, tenant, blob->digest.text);
	store_arg(&args, blob->object.text);
	store_arg_int(&args, is_sound);
	/* If this fails, the next reader says the same. */
	(void)store_run(blobs->store, &script_blob_checked, &args, NULL, NULL);
}

void blobs_remove_trashed(struct blobs *blobs, const struct store_id *id, const char *object)
{
	struct store_id present;
	if (objects_id(blobs->objects, &present, NULL) == 0 && strcmp(present.text, id->text) == 0)
		(void)object_remove(blobs->objects, object, NULL);
}

int blobs_delete(struct blobs *blobs, const char *tenant, const char *digest, struct error *err)
{
	struct store_id id;
	int r = objects_id(blobs->objects, &id, err);
	if (r < 0)
		return r;
	auto_args struct store_args args = blob_script_args(blobs, &id, tenant, digest);
	auto_reply redisReply *reply = NULL;
	r = store_run(blobs->store, &script_blob_delete, &args, &reply, err);
	if (r < 0)
		return r;
	struct slice outcome = reply_slice(reply_at(reply, 0));
	if (slice_is(outcome, "missing"))
		return error_set(err, ENOENT, "there is no such blob");
	if (slice_is(outcome, "in_use"))
		return error_set(err, EBUSY,
				 "the blob is in use by a stored problem, an unfinished job or a "
				 "dead letter");
	blobs_remove_trashed(blobs, &id, reply_text(reply_at(reply, 1)));
	return 0;
}

static int run_collect(struct blobs *blobs, const struct store_id *id, const struct strv *removed,
		       redisReply **out, struct error *err)
{
	auto_args struct store_args args = script_args(blobs->store);
	store_arg(&args, id->text);
	store_arg_int(&args, store_settings(blobs->store)->blob_ttl_days * SECONDS_PER_DAY);
	for (size_t i = 0; i < removed->count; i++)
		store_arg(&args, removed->items[i]);
	return store_run(blobs->store, &script_blob_collect, &args, out, err);
}

int blobs_collect(struct blobs *blobs, struct error *err)
{
	struct store_id id;
	auto_strv struct strv removed = { 0 };
	auto_reply redisReply *reply = NULL;
	int r = objects_id(blobs->objects, &id, err);
	if (r == 0)
		r = run_collect(blobs, &id, &removed, &reply, err);
	const redisReply *trash = reply_at(reply, 1);
	for (size_t i = 0; r == 0 && i < reply_count(trash); i++) {
		r = object_remove(blobs->objects, reply_text(reply_at(trash, i)), err);
		if (r == 0)
			strv_add(&removed, reply_text(reply_at(trash, i)));
	}
	if (removed.count > 0) {
		int noted = run_collect(blobs, &id, &removed, NULL, r == 0 ? err : NULL);
		r = r < 0 ? r : noted;
	}
	return r < 0 ? r : removed.count > 0 || reply_int(reply_at(reply, 0)) != 0;
}
