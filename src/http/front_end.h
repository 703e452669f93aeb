/*
 * A front end is one API: where it is served, its routes, where its callers put their key, and the
 * form of its errors and results. http/ serves several at once.
 */
#pragma once

#include "config/id_table.h"
#include "http/errors.h"
#include "job/result/record.h"

#define JSON_TYPE "application/json"

struct exchange;

enum access {
	ACCESS_OPERATOR,
	/* Any key. A path with {id} also needs that job to be the caller's. */
	ACCESS_TENANT,
	ACCESS_PUBLIC,
};

struct route {
	const char *method;
	/* What follows the base path. "" is the base path itself. */
	const char *path;
	enum access access;
	/* Leaves an answer in the exchange, or sets its `needs_turn`. Only a GET's may be large. */
	void (*handle)(struct exchange *exchange);
	/* The handler runs in a blob process, and gets the connection in place of a body. */
	bool is_streamed;
	/* The body may be any bytes, such as a gzip file, and the handler limits its size. */
	bool takes_raw_bytes;
};

/* What a front end is asked to fill in, where no handler runs. */
struct answer {
	int status;
	/* NULL for an answer without a body. */
	const char *content_type;
	struct buf content;
};

void answer_free(struct answer *answer);
#define auto_answer CLEANUP(answer_free)
/* Makes `json`, as one line, the body. */
void answer_set_json(struct answer *answer, int status, const cJSON *json);

/* A request that has waited for its job: see handover_wait(). */
struct waiter {
	const char *job_id;
	/* The exchange's, as the handler left it. */
	struct slice context;
	/* With its result. NULL if the wait ends without one: the job is gone, or time is up. */
	const struct job_record *record;
	/* The job's stored request, if the handler asked for it and it is still kept. */
	struct slice request;
	const struct id_table *table;
};

/* A place for a key: a header as nginx names it, such as "HTTP_X_API_KEY", or a query parameter. */
struct key_place {
	const char *header;
	const char *parameter;
};

struct front_end {
	/* As in COMPATIBLE_APIS, and in a job's record. */
	const char *name;
	/* Without a final slash, and ending with NULL. The first that fits is taken. */
	const char *const *base_paths;
	const struct route *routes;
	size_t route_count;
	/* It names languages by the table in compatible/NAME.json. */
	bool has_table;

	/*
	 * Every API takes X-API-Key, "Authorization: Bearer" and ?api_key=. These places are tried
	 * first, and end with a zeroed one. May be NULL. Authorization, if it is listed, needs no
	 * scheme. nginx/cee.conf.in must pass each header on.
	 */
	const struct key_place *key_places;
	/* If not NULL, a route for the operator needs one of the operator's keys here as well. */
	const struct key_place *operator_key_places;
	/* Once keys are configured, any page may call. Until then, CORS_ALLOWED_ORIGINS decides. */
	bool admits_any_origin;
	/* A page that may call may send any header, whatever CORS_ALLOWED_HEADERS says. */
	bool admits_any_header;

	/*
	 * Gives any error its form. `out` starts with api_error_status(). This also makes nginx's
	 * own error pages, once, with an empty context.
	 */
	void (*answer_error)(struct answer *out, enum api_error error, const char *message,
			     struct slice context);
	/* It runs in the stream pool or the bulk pool, and so does no I/O. */
	void (*answer_waiter)(struct answer *out, const struct waiter *waiter);
	/* Its clients cannot ask again later, so a wait is not cut short by WAIT_TIMEOUT_MS. */
	bool waits_to_the_end;
};

/* A front end that is switched on, with what it has loaded. */
struct served_api {
	const struct front_end *front_end;
	struct id_table table;
};

/* The first is cee's own, which gets the paths that are no other's. */
struct served_apis {
	struct served_api *items;
	size_t count;
};

/* Sets `base_path` to the one that `path` starts with. */
const struct served_api *served_api_at(const struct served_apis *apis, struct slice path,
				       const char **base_path);
/* NULL if none of that name is served. */
const struct served_api *served_api_named(const struct served_apis *apis, const char *name);

/* How long a request waits if its front end `waits_to_the_end`: as long as a job can take. */
int64_t longest_wait_ms(const struct settings *settings);
