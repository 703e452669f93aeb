#include "client/http_client.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"

#define CONNECT_TIMEOUT_MS 10000L
/* A healthy stream carries a comment every 15 s. */
#define SILENCE_MS 60000
/* After an upload's last byte, the server hashes and stores all of it before it answers. */
#define SLOWEST_STORE_BYTES_PER_MS 2000

struct transfer {
	CURL *curl;
	/* NULL for a stream. */
	const struct http_call *call;
	struct curl_slist *headers;
	/* Where a successful answer goes, if not into `answer`. */
	struct event_parser *events;
	const volatile sig_atomic_t *stop;
	struct buf answer;
	curl_off_t moved_bytes;
	int64_t deadline_ms;
	/* Why a callback ended the transfer. */
	int failure;
};

static void transfer_free(struct transfer *transfer)
{
	curl_easy_reset(transfer->curl);
	curl_slist_free_all(transfer->headers);
	buf_free(&transfer->answer);
}

static void add_header(struct transfer *transfer, const char *line)
{
	transfer->headers = curl_slist_append(transfer->headers, line);
}

static void renew_deadline(struct transfer *transfer)
{
	uint64_t upload_bytes = transfer->call ? transfer->call->size : 0;
	transfer->deadline_ms =
		clock_ms() + SILENCE_MS + (int64_t)(upload_bytes / SLOWEST_STORE_BYTES_PER_MS);
}

static long status_of(CURL *curl)
{
	long status = 0;
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	return status;
}

static size_t on_bytes(const char *data, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;
	struct slice bytes = { data, size * count };
	if (transfer->events && status_of(transfer->curl) == 200)
		transfer->failure = event_parser_feed(transfer->events, bytes);
	else if (!buf_add_capped(&transfer->answer, bytes, HTTP_CLIENT_MAX_ANSWER_BYTES))
		transfer->failure = -EMSGSIZE;
	/* The handler may have waited long on a pager, which is not the server's silence. */
	renew_deadline(transfer);
	return transfer->failure < 0 ? 0 : bytes.len;
}

static int on_progress(void *context, UNUSED curl_off_t to_receive, curl_off_t received,
		       UNUSED curl_off_t to_send, curl_off_t sent)
{
	struct transfer *transfer = context;
	if (received + sent != transfer->moved_bytes)
		renew_deadline(transfer);
	transfer->moved_bytes = received + sent;
	if (transfer->stop && *transfer->stop)
		transfer->failure = -EINTR;
	return transfer->failure < 0 || clock_left_ms(transfer->deadline_ms) == 0;
}

static int refusal(struct http_client *http, const struct transfer *transfer, struct error *err)
{
	long status = status_of(http->curl);
	bool is_temporary = status == 429 || (status >= 502 && status <= 504);
	int code = is_temporary	   ? EAGAIN
		   : status == 409 ? EALREADY
		   : status == 404 ? ENOENT
				   : EPROTO;
	auto_json cJSON *body = NULL;
	json_parse(buf_slice(&transfer->answer), &body, NULL);
	const char *message = json_get_text(body, "error", NULL);
	curl_off_t wait_seconds = 0;
	curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &wait_seconds);
	http->retry_after_seconds = wait_seconds;
	snprintf(http->code, sizeof(http->code), "%s", json_get_text(body, "code", ""));

	if (!message)
		return error_set(err, code, "%s answered with status %ld; is that a cee server?",
				 http->url, status);
	if (status == 401)
		return error_set(err, code, "%s (set CEE_API_KEY to a valid key)", message);
	if (wait_seconds > 0 && !strstr(message, "try again in"))
		return error_set(err, code, "%s (try again in %ld s)", message, (long)wait_seconds);
	return error_set(err, code, "%s", message);
}

static int perform(struct http_client *http, const char *path, struct transfer *transfer,
		   struct error *err)
{
	auto_free char *url = xasprintf("%s%s", http->url, path);
	if (http->key_header)
		add_header(transfer, http->key_header);
	renew_deadline(transfer);
	curl_easy_setopt(http->curl, CURLOPT_URL, url);
	curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(http->curl, CURLOPT_USERAGENT, "cee/" PACKAGE_VERSION);
	curl_easy_setopt(http->curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(http->curl, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
	curl_easy_setopt(http->curl, CURLOPT_WRITEFUNCTION, on_bytes);
	curl_easy_setopt(http->curl, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(http->curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(http->curl, CURLOPT_XFERINFODATA, transfer);
	curl_easy_setopt(http->curl, CURLOPT_NOPROGRESS, 0L);

	CURLcode code = curl_easy_perform(http->curl);
	http->status = code == CURLE_OK ? status_of(http->curl) : 0;
	http->retry_after_seconds = 0;
	*http->code = '\0';
	if (transfer->failure < 0)
		return error_set(err, transfer->failure, "cannot read the answer of %s: %s",
				 http->url, strerror(-transfer->failure));
	if (code == CURLE_ABORTED_BY_CALLBACK)
		code = CURLE_OPERATION_TIMEDOUT;
	if (code != CURLE_OK)
		return error_set(err, EAGAIN, "cannot reach %s: %s (CEE_URL names the server)",
				 http->url, curl_easy_strerror(code));
	return http->status / 100 == 2 ? 0 : refusal(http, transfer, err);
}

static size_t on_send(char *out, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;
	ssize_t len = transfer->call->read(transfer->call->context, out, size * count);
	if (len < 0)
		transfer->failure = (int)len;
	return len < 0 ? CURL_READFUNC_ABORT : (size_t)len;
}

int http_client_call(struct http_client *http, const struct http_call *call, cJSON **answer,
		     struct error *err)
{
	auto_buf struct buf text = { 0 };
	CLEANUP(transfer_free)
	struct transfer transfer = { .curl = http->curl, .call = call, .stop = call->stop };
	curl_easy_setopt(http->curl, CURLOPT_CUSTOMREQUEST, call->method);
	curl_easy_setopt(http->curl, CURLOPT_NOBODY, (long)(strcmp(call->method, "HEAD") == 0));
	if (call->header)
		add_header(&transfer, call->header);
	if (call->body) {
		json_print(&text, call->body);
		add_header(&transfer, "Content-Type: application/json");
		curl_easy_setopt(http->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)text.len);
		curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, text.data);
	} else if (call->read) {
		curl_easy_setopt(http->curl, CURLOPT_UPLOAD, 1L);
		curl_easy_setopt(http->curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)call->size);
		curl_easy_setopt(http->curl, CURLOPT_READFUNCTION, on_send);
		curl_easy_setopt(http->curl, CURLOPT_READDATA, &transfer);
	}
	int rc = perform(http, call->path, &transfer, err);
	if (rc == 0 && answer && json_parse_large(buf_slice(&transfer.answer), answer, NULL) < 0)
		return error_set(err, EPROTO, "%s sent no JSON; is that a cee server?", http->url);
	return rc;
}

int http_client_json(struct http_client *http, const char *method, const char *path,
		     const cJSON *body, cJSON **answer, struct error *err)
{
	return http_client_call(http, &(struct http_call){ method, path, .body = body }, answer,
				err);
}

bool http_client_may_retry(int rc, int64_t *give_up_ms, int64_t for_ms)
{
	if (rc != -EAGAIN)
		return false;
	if (!*give_up_ms)
		*give_up_ms = clock_ms() + for_ms;
	return clock_left_ms(*give_up_ms) > 0;
}

int http_client_stream(struct http_client *http, const char *path, struct event_parser *events,
		       const volatile sig_atomic_t *stop, struct error *err)
{
	CLEANUP(transfer_free)
	struct transfer transfer = { .curl = http->curl, .events = events, .stop = stop };
	event_parser_restart(events);
	if (events->last_id.len > 0) {
		auto_free char *line = xasprintf("Last-Event-ID: %s", buf_text(&events->last_id));
		add_header(&transfer, line);
	}
	return perform(http, path, &transfer, err);
}

static const char *default_url(void)
{
	const char *url = getenv("CEE_URL");
	return url && *url ? url : "http://127.0.0.1:8080";
}

int http_client_open(struct http_client *http, const char *url, struct error *err)
{
	*http = (struct http_client){ 0 };
	if (!url)
		url = default_url();
	struct slice base = slice_trim(slice_of(url));
	bool has_scheme = strstr(url, "://");
	if (has_scheme && !slice_starts_with(base, "http://") &&
	    !slice_starts_with(base, "https://"))
		return error_set(err, EINVAL, "the server's URL must be http or https, not %s",
				 url);
	while (slice_ends_with(base, "/"))
		base.len--;
	http->url = xasprintf("%s%.*s", has_scheme ? "" : "http://", SLICE_ARGS(base));

	struct slice token = slice_trim(slice_of(getenv("CEE_API_KEY")));
	if (slice_contains(token, '\n') || slice_contains(token, '\r'))
		return error_set(err, EINVAL, "CEE_API_KEY holds more than one line");
	if (token.len > 0)
		http->key_header = xasprintf("X-API-Key: %.*s", SLICE_ARGS(token));
	http->curl = curl_easy_init();
	return http->curl ? 0 : error_set(err, ENOMEM, "libcurl did not start");
}

void http_client_close(struct http_client *http)
{
	curl_easy_cleanup(http->curl);
	free(http->url);
	free(http->key_header);
}
