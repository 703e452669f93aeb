/*
 * One signed request to S3, driven by its caller, so that bodies are streamed both ways. Every
 * failure is -EHOSTDOWN.
 */
#pragma once

#include <curl/curl.h>

#include "base/buf.h"
#include "base/error.h"
#include "config/settings.h"

/* Keeps the connections between requests. */
struct s3_client {
	const struct settings *settings;
	CURLM *multi;
};

int s3_client_init(struct s3_client *client, const struct settings *settings, struct error *err);
void s3_client_free(struct s3_client *client);

struct s3_call {
	const char *method;
	/* The object's, below BLOB_URL. */
	const char *name;
	/* For a PUT: the body's size, and its SHA-256 in hex. */
	int64_t size;
	const char *digest;
	/* Each may be NULL. A range is "FIRST-LAST". */
	const char *range;
	const char *header;
};

struct s3_request {
	struct s3_client *client;
	CURL *easy;
	struct curl_slist *headers;
	/* The next part of the request's body. The caller sets it, and it shrinks as it is sent. */
	struct slice unsent;
	/* The answer's body so far. The caller empties it, and no more comes while it is large. */
	struct buf received;
	/* The answer's status, or 0 until it is known. */
	long status;
	bool has_ended;
	CURLcode result;
	char reason[CURL_ERROR_SIZE];
};

int s3_request_start(struct s3_client *client, const struct s3_call *call, struct s3_request **out,
		     struct error *err);
void s3_request_free(struct s3_request **request);
#define auto_s3_request CLEANUP(s3_request_free)

/* Sends and receives what it can. If that is nothing, waits a moment for the network. */
void s3_request_step(struct s3_request *request);
/* Steps until the request has ended or the time is up. */
void s3_request_wait(struct s3_request *request, int64_t timeout_ms);

/* Whether the status is known, and is that of a success. */
bool s3_request_is_accepted(const struct s3_request *request);
/* Whether S3 has answered with this error, such as "NoSuchKey". */
bool s3_request_has_code(const struct s3_request *request, const char *code);
/* 0 if the request has ended well. If it has not ended, the server counts as silent. */
int s3_request_result(const struct s3_request *request, struct error *err);
