#include "store/blobs/moved.h"

#include <string.h>

#include "base/log.h"
#include "store/scripts.h"

/* What read_value() and read_result() give in the scripts. */
enum {
	NOTE_FORMAT,
	NOTE_STORE,
	NOTE_OBJECT,
	NOTE_SIZE,
	NOTE_DIGEST,
	NOTE_BRIEF,
};

static struct store_args move_args(const struct blobs *blobs, const struct store_id *id,
				   const char *object)
{
	struct store_args args = script_args(blobs->store);
	store_arg(&args, id->text);
	store_arg(&args, object);
	return args;
}

/* Sets `digest` only if the object was written. The key may have gone meanwhile. */
static int copy_value(struct blobs *blobs, const char *key, const char *object,
		      struct digest_text *digest, struct error *err)
{
	auto_args struct store_args args = { 0 };
	store_arg(&args, "GET");
	store_arg(&args, key);
	auto_reply redisReply *value = NULL;
	int r = store_command(blobs->store, &args, &value, err);
	if (r < 0 || value->type != REDIS_REPLY_STRING)
		return r;
	struct digest_text found = digest_hex(reply_slice(value));
	r = object_put(blobs->objects, object, reply_slice(value), &found, err);
	if (r == 0)
		*digest = found;
	return r;
}

int moved_take_next(struct blobs *blobs, struct error *err)
{
	struct store_id id;
	int r = objects_id(blobs->objects, &id, err);
	if (r < 0)
		return r;
	struct object_name object = object_name_new(NULL);
	auto_args struct store_args begin = move_args(blobs, &id, object.text);
	blobs_add_room_args(blobs, &begin);
	auto_reply redisReply *key = NULL;
	r = store_run(blobs->store, &script_move_begin, &begin, &key, err);
	if (r < 0 || reply_slice(key).len == 0)
		return r < 0 ? r : key->type != REDIS_REPLY_NIL;

	struct digest_text digest = { 0 };
	int copied = copy_value(blobs, reply_text(key), object.text, &digest, err);
	auto_args struct store_args end = move_args(blobs, &id, object.text);
	store_arg(&end, reply_text(key));
	store_arg(&end, digest.text);
	r = store_run(blobs->store, &script_move_end, &end, NULL, copied < 0 ? NULL : err);
	if (copied < 0)
		return copied;
	return r < 0 ? r : 1;
}

bool moved_is_note(const redisReply *value)
{
	return reply_count(value) > 0;
}

int moved_read(struct blobs *blobs, const redisReply *note, struct buf *out, struct error *err)
{
	if (!blobs)
		return error_set(err, EREMOTE, "it has moved to the blob store");
	if (reply_int(reply_at(note, NOTE_FORMAT)) != BLOBS_FORMAT)
		return error_set(err, EPROTO,
				 "it is stored in a format that this version of cee cannot read");
	struct store_id id;
	int r = objects_id(blobs->objects, &id, err);
	if (r < 0)
		return r;
	const char *holder = reply_text(reply_at(note, NOTE_STORE));
	if (strcmp(holder, id.text) != 0)
		return error_set(err, EHOSTDOWN,
				 "a job's data is in the blob store %s, but this host's is %s; see "
				 "BLOB_STORE_SHARED",
				 holder, id.text);
	struct error cause;
	r = object_get(blobs->objects, reply_text(reply_at(note, NOTE_OBJECT)),
		       reply_int(reply_at(note, NOTE_SIZE)),
		       reply_text(reply_at(note, NOTE_DIGEST)), out, &cause);
	if (r == -ENOENT)
		log_error("a job's large request or result is lost: %s", cause.message);
	return r < 0 ? error_set(err, r, "%s", cause.message) : 0;
}

struct slice moved_brief(const redisReply *note)
{
	return reply_slice(reply_at(note, NOTE_BRIEF));
}
