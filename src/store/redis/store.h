/*
 * One process's connection to Redis. It connects on first use and again after any failure, and
 * every call has a deadline. Make it after the fork, and use it from one thread at a time.
 *
 * Every function under store/ returns 0 or a negative errno. An errno that the function's comment
 * does not name means that Redis is unreachable or refused the call, and `err` says why. Such a
 * failure is never -ENOENT.
 */
#pragma once

#include <hiredis/hiredis.h>

#include "base/buf.h"
#include "base/error.h"
#include "config/settings.h"

/* The version of what is kept in Redis. A connection to data of another version fails. */
#define STORE_FORMAT "1"

struct store;

/* Does not connect yet. -EINVAL for a malformed REDIS_URL. `settings` must outlive the store. */
int store_open(const struct settings *settings, struct store **out, struct error *err);
void store_close(struct store **store);
#define auto_store CLEANUP(store_close)

const struct settings *store_settings(const struct store *store);
/* REDIS_URL without its passwords, for messages. */
const char *store_address(const struct store *store);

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

/* An error reply is a failure: -ENOSPC when Redis is out of memory. `out` may be NULL. */
int store_command(struct store *store, const struct store_args *args, redisReply **out,
		  struct error *err);

/* Readers of a reply. Given NULL or a reply of another type, they return NULL, "" or 0. */
const redisReply *reply_at(const redisReply *array, size_t index);
size_t reply_count(const redisReply *array);
/* The value after `name` in a flat array of names and values. */
const redisReply *reply_field(const redisReply *pairs, const char *name);
struct slice reply_slice(const redisReply *reply);
const char *reply_text(const redisReply *reply);
/* Reads an integer reply, or a string of digits. */
int64_t reply_int(const redisReply *reply);
int64_t reply_field_int(const redisReply *pairs, const char *name);
