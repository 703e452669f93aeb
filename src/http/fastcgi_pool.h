/* The API tier's two kinds of process, as children of a prefork master. */
#pragma once

#include "config/language.h"
#include "http/front_end.h"

/* How long a child may take to stop. */
#define FASTCGI_STOP_GRACE_MS 15000

struct fastcgi_pool {
	const struct settings *settings;
	const struct languages *languages;
	const struct front_end *front_end;
	/* A non-blocking, listening unix socket that the pool's processes share. */
	int listener;
};

/* `context` is a struct fastcgi_pool. */
int request_pool_run(void *context, size_t index);
int stream_pool_run(void *context, size_t index);
