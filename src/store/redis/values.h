/* Builds the arguments that go to Redis, and reads the replies that come back. */
#pragma once

#include <hiredis/hiredis.h>

#include "base/buf.h"
#include "base/strv.h"

void store_reply_free(redisReply **reply);
#define auto_reply CLEANUP(store_reply_free)

/* The arguments of a command or a script, copied as they are added. `{ 0 }` is empty. */
struct store_args {
	struct buf encoded;
	size_t count;
};

void store_args_free(struct store_args *args);
#define auto_args CLEANUP(store_args_free)

void store_arg_slice(struct store_args *args, struct slice bytes);
/* NULL is passed as "". */
void store_arg(struct store_args *args, const char *text);
void store_arg_int(struct store_args *args, int64_t value);
/* Puts the arguments of `first` before those of `args`. */
void store_args_prepend(struct store_args *args, const struct store_args *first);

/* Readers of a reply. Given NULL or a reply of another type, they return NULL, "" or 0. */
const redisReply *reply_at(const redisReply *array, size_t index);
size_t reply_count(const redisReply *array);
/* The value after `name` in a flat array of names and values. */
const redisReply *reply_field(const redisReply *pairs, const char *name);
struct slice reply_slice(const redisReply *reply);
const char *reply_text(const redisReply *reply);
/* Adds each item of an array. */
void reply_strings(const redisReply *array, struct strv *out);
/* Reads an integer reply, or a string of digits. */
int64_t reply_int(const redisReply *reply);
int64_t reply_field_int(const redisReply *pairs, const char *name);
