#include "callback/delivery.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "callback/outcome.h"
#include "callback/signature.h"

/* A short answer is read to its end, so that its connection can be used again. */
#define MAX_ANSWER_BYTES (64 * KIB)
#define IDLE_CONNECTION_SECONDS 30L

/* Takes ownership of `line`. */
static void add_header(struct delivery *delivery, char *line)
{
	delivery->headers = curl_slist_append(delivery->headers, line);
	free(line);
	if (!delivery->headers)
		abort();
}

static int add_signature(struct delivery *delivery, struct error *err)
{
	const struct callback_try *try = delivery->try;
	int64_t seconds = clock_unix_us() / US_PER_SECOND;
	auto_buf struct buf signature = { 0 };
	int r = callback_sign(&signature, &try->secrets, try->id, seconds,
			      buf_slice(&delivery->body), err);
	if (r < 0)
		return r;
	add_header(delivery, xasprintf("webhook-id: %s", try->id));
	add_header(delivery, xasprintf("webhook-timestamp: %" PRId64, seconds));
	add_header(delivery, xasprintf("webhook-signature: %s", buf_text(&signature)));
	return 0;
}

static size_t discard_answer(UNUSED const char *data, size_t size, size_t count, void *context)
{
	struct delivery *delivery = context;
	delivery->answer_bytes += size * count;
	return delivery->answer_bytes > MAX_ANSWER_BYTES ? 0 : size * count;
}

/* The value is a number of seconds or a date. Anything else asks for no pause. */
static int64_t seconds_to_wait(struct slice value)
{
	int64_t seconds = 0;
	if (slice_to_int(value, 0, INT64_MAX, &seconds) == 0)
		return seconds;
	auto_free char *date = slice_dup(value);
	return MAX(curl_getdate(date, NULL) - clock_unix_us() / US_PER_SECOND, 0);
}

/* CURLINFO_RETRY_AFTER will not do, since some versions of libcurl cut it to six hours. */
static size_t read_header(const char *data, size_t size, size_t count, void *context)
{
	struct delivery *delivery = context;
	struct slice value = { data, size * count };
	struct slice name;
	if (slice_split(&value, ':', &name) && slice_is_nocase(name, "Retry-After"))
		delivery->retry_after_seconds = seconds_to_wait(slice_trim(value));
	return discard_answer(data, size, count, context);
}

/* libcurl calls this for each address that it is about to connect to, whatever named it. */
static curl_socket_t open_socket(void *context, UNUSED curlsocktype purpose,
				 struct curl_sockaddr *address)
{
	struct delivery *delivery = context;
	if (address_is_link_local(&address->addr)) {
		delivery->refused_addresses++;
		return CURL_SOCKET_BAD;
	}
	delivery->other_addresses++;
	return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/* libcurl follows no redirect unless it is told to, so only the checked URL is called. */
static void set_destination(struct delivery *delivery, const struct settings *settings)
{
	CURL *request = delivery->request;
	curl_easy_setopt(request, CURLOPT_CURLU, delivery->url.parsed);
	curl_easy_setopt(request, CURLOPT_PROXY, "");
	curl_easy_setopt(request, CURLOPT_OPENSOCKETFUNCTION, open_socket);
	curl_easy_setopt(request, CURLOPT_OPENSOCKETDATA, delivery);
	/* With HTTP/2, a connection that stalls would hold up every tenant's requests on it. */
	curl_easy_setopt(request, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	if (*settings->callback_ca_file) {
		curl_easy_setopt(request, CURLOPT_CAINFO, settings->callback_ca_file);
		curl_easy_setopt(request, CURLOPT_CAPATH, NULL);
	}
}

static void set_limits(struct delivery *delivery, const struct settings *settings)
{
	CURL *request = delivery->request;
	int64_t timeout_ms = settings->callback_timeout_ms;
	if (delivery->form->timeout_ms)
		timeout_ms = MIN(timeout_ms, delivery->form->timeout_ms);
	curl_easy_setopt(request, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
	curl_easy_setopt(request, CURLOPT_MAXAGE_CONN, IDLE_CONNECTION_SECONDS);
	curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	/* Otherwise, to give up on a name that is slow to resolve blocks until it has resolved. */
	curl_easy_setopt(request, CURLOPT_QUICK_EXIT, 1L);
#endif
	curl_easy_setopt(request, CURLOPT_HEADERFUNCTION, read_header);
	curl_easy_setopt(request, CURLOPT_HEADERDATA, delivery);
	curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, discard_answer);
	curl_easy_setopt(request, CURLOPT_WRITEDATA, delivery);
}

int delivery_make_request(struct delivery *delivery, const struct settings *settings,
			  struct error *err)
{
	int r = delivery->form->is_signed ? add_signature(delivery, err) : 0;
	if (r < 0)
		return r;
	add_header(delivery, xstrdup("Content-Type: application/json"));
	/* libcurl sends "Expect: 100-continue" with a large body, which many servers ignore. */
	add_header(delivery, xstrdup("Expect:"));

	CURL *request = delivery->request = curl_easy_init();
	if (!request)
		abort();
	set_destination(delivery, settings);
	set_limits(delivery, settings);
	curl_easy_setopt(request, CURLOPT_CUSTOMREQUEST, delivery->form->method);
	curl_easy_setopt(request, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	curl_easy_setopt(request, CURLOPT_HTTPHEADER, delivery->headers);
	curl_easy_setopt(request, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)delivery->body.len);
	curl_easy_setopt(request, CURLOPT_POSTFIELDS, buf_text(&delivery->body));
	curl_easy_setopt(request, CURLOPT_ERRORBUFFER, delivery->failure);
	curl_easy_setopt(request, CURLOPT_PRIVATE, delivery);
	return 0;
}

struct callback_outcome delivery_outcome(const struct delivery *delivery, CURLcode result)
{
	long status = 0;
	curl_easy_getinfo(delivery->request, CURLINFO_RESPONSE_CODE, &status);
	/* The status is the answer, even if what follows it is too long or never ends. */
	if (status >= 200)
		return outcome_of_answer(delivery->form, delivery->try, (int)status,
					 delivery->retry_after_seconds);
	if (delivery->refused_addresses && !delivery->other_addresses)
		return (struct callback_outcome){ CALLBACK_ABANDONED,
						  .cause = "the host's address is link-local" };
	return outcome_of_no_answer(delivery->form, delivery->try, curl_easy_strerror(result));
}

void delivery_free(struct delivery *delivery)
{
	curl_easy_cleanup(delivery->request);
	curl_slist_free_all(delivery->headers);
	callback_url_free(&delivery->url);
	buf_free(&delivery->body);
	free(delivery);
}
