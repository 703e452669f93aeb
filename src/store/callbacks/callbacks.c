#include "store/callbacks/callbacks.h"

#include <stdio.h>

#include "base/alloc.h"
#include "store/scripts.h"

void callback_tries_free(struct callback_try **first)
{
	while (*first) {
		struct callback_try *try = *first;
		*first = try->next;
		free(try->tenant);
		free(try->receiver);
		free(try->url);
		free(try->form);
		strv_free(&try->secrets);
		free(try);
	}
}

void callbacks_note_held(struct store_args *held, const struct callback_try *try)
{
	store_arg(held, try->tenant);
	store_arg(held, try->receiver);
	store_arg_int(held, try->units);
}

static void read_secrets(const struct settings *settings, const redisReply *secrets,
			 struct strv *out)
{
	for (size_t i = 0; i < reply_count(secrets); i++) {
		const redisReply *secret = reply_at(secrets, i);
		if (reply_slice(secret).len)
			strv_add(out, reply_text(secret));
		else if (secret->type != REDIS_REPLY_NIL)
			strv_add_all(out, &settings->callback_secret);
	}
}

static struct callback_try *read_try(const struct settings *settings, const redisReply *reply)
{
	struct callback_try *try = xcalloc(1, sizeof(*try));
	size_t at = 0;
	snprintf(try->id, sizeof(try->id), "%s", reply_text(reply_at(reply, at++)));
	try->tenant = xstrdup(reply_text(reply_at(reply, at++)));
	try->receiver = xstrdup(reply_text(reply_at(reply, at++)));
	try->url = xstrdup(reply_text(reply_at(reply, at++)));
	try->form = xstrdup(reply_text(reply_at(reply, at++)));
	try->number = reply_int(reply_at(reply, at++));
	try->units = reply_int(reply_at(reply, at++));
	read_secrets(settings, reply_at(reply, at), &try->secrets);
	return try;
}

int callbacks_claim(struct store *store, const struct store_args *held, struct callback_try **out,
		    struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg_int(&args, store_settings(store)->callback_timeout_ms);
	buf_add_slice(&args.encoded, buf_slice(&held->encoded));
	args.count += held->count;
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_callback_claim, &args, &reply, err);
	for (size_t i = 0; i < reply_count(reply); i++) {
		*out = read_try(store_settings(store), reply_at(reply, i));
		out = &(*out)->next;
	}
	return r;
}

int callbacks_settle(struct store *store, const struct callback_try *first, struct error *err)
{
	static const char *const states[] = {
		[CALLBACK_PENDING] = "pending",
		[CALLBACK_DELIVERED] = "delivered",
		[CALLBACK_ABANDONED] = "abandoned",
	};
	auto_args struct store_args args = script_args(store);
	for (const struct callback_try *try = first; try; try = try->next) {
		store_arg(&args, try->id);
		store_arg_int(&args, try->number);
		store_arg(&args, states[try->outcome.state]);
		store_arg_int(&args, try->outcome.status);
		store_arg(&args, try->outcome.cause);
		store_arg_int(&args, try->outcome.pause_ms);
	}
	return store_run(store, &script_callback_settle, &args, NULL, err);
}

int callbacks_set_secret(struct store *store, const char *tenant, const char *secret,
			 int64_t overlap_seconds, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	store_arg(&args, tenant);
	store_arg(&args, secret);
	store_arg_int(&args, overlap_seconds);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_callback_secret, &args, &reply, err);
	if (r == 0 && reply_int(reply) == 0)
		return error_set(err, ENOENT,
				 "there is no such tenant; `cee keys create` makes one");
	return r;
}
