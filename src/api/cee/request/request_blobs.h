/*
 * Content that is {"blob": digest}. Before a body is translated, each such object in it is given
 * its "size". A stored problem keeps those, so a submission looks up only its own blobs.
 */
#pragma once

#include "api/request_rules.h"
#include "base/json.h"

/* Marks a stored problem's source file that needs no cleaning, and so need not be read. */
#define BLOB_CLEAN_MARK "clean"

/* A place in a body where content stands. */
struct content_field {
	cJSON *parent;
	cJSON *value;
};

/* Starts zeroed. */
struct content_fields {
	struct content_field *items;
	size_t count;
};

void content_fields_free(struct content_fields *fields);
#define auto_content_fields CLEANUP(content_fields_free)
void content_fields_of_request(cJSON *body, struct content_fields *out);
void content_fields_of_problem(cJSON *body, struct content_fields *out);

/* Adds the sizes with one call to the store, and fills the store's two lists. */
int request_size_blobs(const struct content_fields *fields, const struct request_rules *rules,
		       struct error *err);

/* 1 if the value is a blob, else 0. Its size, which may be 0, goes to `out->len`. */
int request_blob_of(const cJSON *value, const char *name, struct content *out, struct error *err);

/* The bytes of content in any form. Those of a blob are counted in `read_bytes`, and limited. */
int request_content_bytes(const cJSON *value, const char *name, const struct request_rules *rules,
			  size_t *read_bytes, struct buf *out, struct error *err);
