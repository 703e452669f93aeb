#include "store/redis/values.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void store_args_free(struct store_args *args)
{
	buf_free(&args->encoded);
	args->count = 0;
}

void store_arg_slice(struct store_args *args, struct slice bytes)
{
	buf_printf(&args->encoded, "$%zu\r\n", bytes.len);
	buf_add_slice(&args->encoded, bytes);
	buf_add_text(&args->encoded, "\r\n");
	args->count++;
}

void store_arg(struct store_args *args, const char *text)
{
	store_arg_slice(args, slice_of(text));
}

void store_arg_int(struct store_args *args, int64_t value)
{
	char text[24];
	snprintf(text, sizeof(text), "%" PRId64, value);
	store_arg(args, text);
}

void store_args_prepend(struct store_args *args, const struct store_args *first)
{
	struct buf *encoded = &args->encoded;
	size_t len = encoded->len;
	buf_add_slice(encoded, buf_slice(&first->encoded));
	memmove(encoded->data + first->encoded.len, encoded->data, len);
	memcpy(encoded->data, first->encoded.data, first->encoded.len);
	args->count += first->count;
}

void store_reply_free(redisReply **reply)
{
	if (*reply)
		freeReplyObject(TAKE_PTR(*reply));
}

size_t reply_count(const redisReply *array)
{
	return array && array->type == REDIS_REPLY_ARRAY ? array->elements : 0;
}

const redisReply *reply_at(const redisReply *array, size_t index)
{
	return index < reply_count(array) ? array->element[index] : NULL;
}

const redisReply *reply_field(const redisReply *pairs, const char *name)
{
	for (size_t i = 0; i + 1 < reply_count(pairs); i += 2)
		if (slice_is(reply_slice(reply_at(pairs, i)), name))
			return reply_at(pairs, i + 1);
	return NULL;
}

struct slice reply_slice(const redisReply *reply)
{
	return reply && reply->str ? (struct slice){ reply->str, reply->len } : SLICE("");
}

const char *reply_text(const redisReply *reply)
{
	return reply_slice(reply).data;
}

void reply_strings(const redisReply *array, struct strv *out)
{
	for (size_t i = 0; i < reply_count(array); i++)
		strv_add_slice(out, reply_slice(reply_at(array, i)));
}

int64_t reply_int(const redisReply *reply)
{
	if (reply && reply->type == REDIS_REPLY_INTEGER)
		return reply->integer;
	int64_t value = 0;
	return slice_to_int(reply_slice(reply), INT64_MIN, INT64_MAX, &value) == 0 ? value : 0;
}

int64_t reply_field_int(const redisReply *pairs, const char *name)
{
	return reply_int(reply_field(pairs, name));
}
