#include "store/blobs/s3_request.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/utf8.h"

#define CONNECT_TIMEOUT_MS 5000L
/* A body cannot be sent again, so no connection is used that the server may be about to close. */
#define IDLE_CONNECTION_SECONDS 4L
#define STEP_MS 100
#define BUFFER_BYTES (256 * KIB)
#define MAX_ERROR_BYTES (4 * KIB)

int s3_client_init(struct s3_client *client, const struct settings *settings, struct error *err)
{
	if (!*settings->aws_access_key_id || !*settings->aws_secret_access_key)
		return error_set(err, EINVAL,
				 "BLOB_URL names a bucket, so AWS_ACCESS_KEY_ID and "
				 "AWS_SECRET_ACCESS_KEY must be set");
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		return error_set(err, EIO, "cannot start libcurl");
	*client = (struct s3_client){ settings, curl_multi_init() };
	if (!client->multi)
		abort();
	return 0;
}

void s3_client_free(struct s3_client *client)
{
	curl_multi_cleanup(client->multi);
	curl_global_cleanup();
}

bool s3_request_is_accepted(const struct s3_request *request)
{
	return request->status / 100 == 2;
}

static size_t give_body(char *out, size_t size, size_t count, void *context)
{
	struct s3_request *request = context;
	size_t len = MIN(size * count, request->unsent.len);
	if (len == 0)
		return CURL_READFUNC_PAUSE;
	memcpy(out, request->unsent.data, len);
	slice_skip(&request->unsent, len);
	return len;
}

static size_t take_body(const char *data, size_t size, size_t count, void *context)
{
	struct s3_request *request = context;
	struct slice bytes = { data, size * count };
	curl_easy_getinfo(request->easy, CURLINFO_RESPONSE_CODE, &request->status);
	if (!s3_request_is_accepted(request))
		return buf_add_capped(&request->received, bytes, MAX_ERROR_BYTES) ? bytes.len : 0;
	if (request->received.len >= BUFFER_BYTES)
		return CURL_WRITEFUNC_PAUSE;
	buf_add_slice(&request->received, bytes);
	return bytes.len;
}

static void add_header(struct s3_request *request, const char *start, const char *value)
{
	auto_free char *line = xasprintf("%s%s", start, value);
	request->headers = curl_slist_append(request->headers, line);
	if (!request->headers)
		abort();
}

/* The bucket is in the path, which every S3 server understands. */
static char *url_of(const struct settings *settings, const char *name)
{
	const char *bucket = settings->blob_url + strlen("s3://");
	if (*settings->s3_endpoint)
		return xasprintf("%s/%s/%s", settings->s3_endpoint, bucket, name);
	return xasprintf("https://s3.%s.amazonaws.com/%s/%s", settings->aws_region, bucket, name);
}

static CURLcode set_signing(struct s3_request *request, const struct s3_call *call)
{
	const struct settings *settings = request->client->settings;
	/* libcurl signs what this header says, and so need not see the body first. */
	add_header(request, "x-amz-content-sha256: ",
		   call->digest ? call->digest : digest_hex(SLICE("")).text);
	if (*settings->aws_session_token)
		add_header(request, "x-amz-security-token: ", settings->aws_session_token);
	if (call->header)
		add_header(request, call->header, "");
	auto_free char *scope = xasprintf("aws:amz:%s:s3", settings->aws_region);
	curl_easy_setopt(request->easy, CURLOPT_HTTPHEADER, request->headers);
	curl_easy_setopt(request->easy, CURLOPT_USERNAME, settings->aws_access_key_id);
	curl_easy_setopt(request->easy, CURLOPT_PASSWORD, settings->aws_secret_access_key);
	return curl_easy_setopt(request->easy, CURLOPT_AWS_SIGV4, scope);
}

static void set_transfer(struct s3_request *request, const struct s3_call *call)
{
	CURL *easy = request->easy;
	const struct settings *settings = request->client->settings;
	auto_free char *url = url_of(settings, call->name);
	curl_easy_setopt(easy, CURLOPT_URL, url);
	curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, call->method);
	curl_easy_setopt(easy, CURLOPT_RANGE, call->range);
	/* While an HTTP/2 stream is paused, libcurl keeps all that comes in memory. */
	curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
	curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, IDLE_CONNECTION_SECONDS);
	curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, request->reason);
	curl_easy_setopt(easy, CURLOPT_PRIVATE, request);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, request);
	if (*settings->aws_ca_bundle) {
		curl_easy_setopt(easy, CURLOPT_CAINFO, settings->aws_ca_bundle);
		curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
	}
	if (!call->digest)
		return;
	curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
	curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)call->size);
	curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_body);
	curl_easy_setopt(easy, CURLOPT_READDATA, request);
}

int s3_request_start(struct s3_client *client, const struct s3_call *call, struct s3_request **out,
		     struct error *err)
{
	auto_s3_request struct s3_request *request = xcalloc(1, sizeof(*request));
	*request = (struct s3_request){ .client = client, .easy = curl_easy_init() };
	if (!request->easy)
		abort();
	set_transfer(request, call);
	if (set_signing(request, call) != CURLE_OK)
		return error_set(err, EHOSTDOWN, "this host's libcurl cannot sign requests to S3");
	if (curl_multi_add_handle(client->multi, request->easy) != CURLM_OK)
		return error_set(err, EHOSTDOWN, "libcurl cannot start a request to S3");
	*out = TAKE_PTR(request);
	return 0;
}

void s3_request_free(struct s3_request **request)
{
	if (!*request)
		return;
	curl_multi_remove_handle((*request)->client->multi, (*request)->easy);
	curl_easy_cleanup((*request)->easy);
	curl_slist_free_all((*request)->headers);
	buf_free(&(*request)->received);
	free(TAKE_PTR(*request));
}

/* Any of the client's requests may end while one of them is driven. */
static void note_ended(CURLM *multi)
{
	int left;
	for (const CURLMsg *message; (message = curl_multi_info_read(multi, &left));) {
		char *owner = NULL;
		curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
		struct s3_request *request = (struct s3_request *)(void *)owner;
		curl_easy_getinfo(request->easy, CURLINFO_RESPONSE_CODE, &request->status);
		request->result = message->data.result;
		request->has_ended = true;
	}
}

void s3_request_step(struct s3_request *request)
{
	if (request->has_ended)
		return;
	CURLM *multi = request->client->multi;
	size_t unsent_len = request->unsent.len;
	size_t received_len = request->received.len;
	curl_easy_pause(request->easy, CURLPAUSE_CONT);
	int running;
	curl_multi_perform(multi, &running);
	note_ended(multi);
	if (!request->has_ended && request->unsent.len == unsent_len &&
	    request->received.len == received_len)
		curl_multi_poll(multi, NULL, 0, STEP_MS, NULL);
}

void s3_request_wait(struct s3_request *request, int64_t timeout_ms)
{
	int64_t deadline_ms = clock_ms() + timeout_ms;
	while (!request->has_ended && request->received.len < BUFFER_BYTES &&
	       clock_ms() < deadline_ms)
		s3_request_step(request);
}

/* The text of <Code> in an error's body, or nothing. */
static struct slice error_code(const struct s3_request *request)
{
	const char *tag = s3_request_is_accepted(request)
				  ? NULL
				  : strstr(buf_text(&request->received), "<Code>");
	if (!tag)
		return SLICE("");
	const char *code = tag + strlen("<Code>");
	return (struct slice){ code, strcspn(code, "<") };
}

bool s3_request_has_code(const struct s3_request *request, const char *code)
{
	return slice_is(error_code(request), code);
}

int s3_request_result(const struct s3_request *request, struct error *err)
{
	const char *store = request->client->settings->blob_url;
	struct slice code = error_code(request);
	if (request->status >= 300)
		return error_set(err, EHOSTDOWN, "the blob store %s answers %ld%s%s", store,
				 request->status, code.len ? " " : "", utf8_excerpt(code).text);
	if (!request->has_ended)
		return error_set(err, EHOSTDOWN, "the blob store %s does not answer in time",
				 store);
	if (request->result != CURLE_OK || !s3_request_is_accepted(request))
		return error_set(err, EHOSTDOWN, "cannot reach the blob store %s: %s", store,
				 *request->reason ? request->reason
						  : curl_easy_strerror(request->result));
	return 0;
}
