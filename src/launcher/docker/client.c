#include "launcher/docker/client.h"

#include <ctype.h>
#include <curl/curl.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"

#define DEFAULT_TIMEOUT_MS 10000
#define MAX_ANSWER_BYTES (16 * MIB)
#define MAX_HEAD_BYTES 4096
/* We write API 1.41, and go along with the nearest version that the daemon has. */
#define PREFERRED_MINOR 41

struct docker {
	char *socket_path;
	int timeout_ms;
	atomic_int minor; /* 0 until the daemon has been asked */
};

struct transfer {
	const struct docker_call *call;
	CURL *curl;
	struct buf answer;
	int failure;
	struct error *err;
};

int docker_open(const char *host, struct docker **out, struct error *err)
{
	struct slice path = slice_of(host);
	if (!slice_consume(&path, "unix://") || path.len == 0)
		return error_set(err, EINVAL,
				 "DOCKER_HOST must be unix://PATH: the daemon mounts this host's "
				 "files into each sandbox, so it cannot be a remote one");
	if (curl_global_init(CURL_GLOBAL_NOTHING) != CURLE_OK)
		return error_set(err, EIO, "cannot set up libcurl");
	struct docker *docker = xcalloc(1, sizeof(*docker));
	docker->socket_path = slice_dup(path);
	docker->timeout_ms = DEFAULT_TIMEOUT_MS;
	*out = docker;
	return 0;
}

void docker_close(struct docker *docker)
{
	if (!docker)
		return;
	free(docker->socket_path);
	free(docker);
	curl_global_cleanup();
}

void docker_set_timeout(struct docker *docker, int timeout_ms)
{
	docker->timeout_ms = timeout_ms;
}

void docker_escape(struct buf *out, struct slice text)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char byte = (unsigned char)text.data[i];
		if (isalnum(byte) || slice_contains(SLICE("-._"), (char)byte))
			buf_add_byte(out, (char)byte);
		else
			buf_printf(out, "%%%02X", byte);
	}
}

static long status_of(CURL *curl)
{
	long status = 0;
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	return status;
}

static int deliver_lines(struct transfer *transfer)
{
	struct buf *answer = &transfer->answer;
	for (const char *end; (end = memchr(buf_text(answer), '\n', answer->len));) {
		size_t len = (size_t)(end - answer->data);
		int rc =
			transfer->call->on_line(transfer->call->context,
						(struct slice){ answer->data, len }, transfer->err);
		if (rc < 0)
			return rc;
		buf_consume(answer, len + 1);
	}
	return 0;
}

static int pass_on(struct transfer *transfer, struct slice bytes)
{
	int rc = io_write_all(transfer->call->output_fd, bytes, 0);
	return rc < 0 ? error_set(transfer->err, rc, "cannot pass on Docker's answer: %s",
				  strerror(-rc))
		      : 0;
}

static size_t take_answer(char *data, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;
	if (transfer->call->output_fd && status_of(transfer->curl) == 200)
		transfer->failure = pass_on(transfer, (struct slice){ data, size * count });
	else if (!buf_add_capped(&transfer->answer, (struct slice){ data, size * count },
				 MAX_ANSWER_BYTES))
		transfer->failure = error_set(transfer->err, EFBIG, "Docker's answer is too long");
	else if (transfer->call->on_line && status_of(transfer->curl) == 200)
		transfer->failure = deliver_lines(transfer);
	return transfer->failure < 0 ? 0 : size * count;
}

static int away(const struct docker *docker, const char *cause, struct error *err)
{
	return error_set(err, EHOSTDOWN, "Docker does not answer at %s: %s", docker->socket_path,
			 cause);
}

static int transport_error(const struct docker *docker, CURL *curl, CURLcode code,
			   struct error *err)
{
	long number = 0;
	curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &number);
	if (code == CURLE_OPERATION_TIMEDOUT)
		return away(docker, "the call timed out", err);
	return away(docker, number ? strerror((int)number) : curl_easy_strerror(code), err);
}

static int read_answer(const struct transfer *transfer, cJSON **out)
{
	long status = status_of(transfer->curl);
	struct slice text = buf_slice(&transfer->answer);
	if (status < 400 && transfer->call->bytes)
		buf_add_slice(transfer->call->bytes, text);
	if (status < 400 && !out)
		return 0;
	if (status < 400) {
		int rc = json_parse(text, out, transfer->err);
		return rc < 0 ? error_wrap(transfer->err, EBADMSG, "Docker's answer") : 0;
	}
	auto_json cJSON *json = NULL;
	json_parse(text, &json, NULL);
	int code = status == 404 ? ENOENT : status == 409 ? EEXIST : EIO;
	return error_set(transfer->err, code, "Docker: %s",
			 json_get_text(json, "message", buf_text(&transfer->answer)));
}

static void set_deadline(CURL *curl, const struct docker_call *call, long timeout_ms)
{
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, timeout_ms);
	if (call->on_line || call->output_fd) {
		curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
		curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, MAX(timeout_ms / 1000, 1L));
	} else {
		curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, timeout_ms);
	}
}

static int perform(struct docker *docker, const char *url, const struct docker_call *call,
		   cJSON **answer, struct error *err)
{
	CURL *curl = curl_easy_init();
	if (!curl)
		return error_set(err, ENOMEM, "cannot set up libcurl");
	struct transfer transfer = { .call = call, .curl = curl, .err = err };
	struct curl_slist own = { .data = (char *)call->header };
	struct curl_slist expect = { (char[]){ "Expect:" }, call->header ? &own : NULL };
	struct curl_slist headers = { (char[]){ "Content-Type: application/json" }, &expect };
	auto_buf struct buf body = { 0 };
	if (call->body)
		json_print(&body, call->body);

	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, docker->socket_path);
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, &headers);
	if (strcmp(call->method, "POST") == 0)
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, buf_text(&body));
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_answer);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
	set_deadline(curl, call, call->timeout_ms > 0 ? call->timeout_ms : docker->timeout_ms);

	CURLcode code = curl_easy_perform(curl);
	int rc = transfer.failure;
	if (rc == 0)
		rc = code == CURLE_OK ? read_answer(&transfer, answer)
				      : transport_error(docker, curl, code, err);
	curl_easy_cleanup(curl);
	buf_free(&transfer.answer);
	return rc;
}

static int minor_of(const cJSON *version, const char *name)
{
	struct slice text = slice_of(json_get_text(version, name, ""));
	int64_t minor;
	return slice_consume(&text, "1.") && slice_to_int(text, 1, 999, &minor) == 0 ? (int)minor
										     : 0;
}

int docker_ping(struct docker *docker, struct error *err)
{
	auto_json cJSON *version = NULL;
	struct docker_call call = { .method = "GET" };
	int rc = perform(docker, "http://docker/version", &call, &version, err);
	if (rc < 0)
		return rc;
	int newest = minor_of(version, "ApiVersion");
	if (newest == 0)
		return error_set(err, EBADMSG, "Docker does not name its API version");
	int oldest = minor_of(version, "MinAPIVersion");
	docker->minor = MAX(oldest, MIN(newest, PREFERRED_MINOR));
	return 0;
}

int docker_call(struct docker *docker, const struct docker_call *call, cJSON **answer,
		struct error *err)
{
	int rc = docker->minor ? 0 : docker_ping(docker, err);
	if (rc < 0)
		return rc;
	auto_free char *url = xasprintf("http://docker/v1.%d%s", docker->minor, call->path);
	return perform(docker, url, call, answer, err);
}

/* Nothing follows the head until the container starts. */
static int read_head(int fd, int64_t deadline_ms, struct buf *head)
{
	while (!strstr(buf_text(head), "\r\n\r\n")) {
		int rc = io_wait(fd, POLLIN, deadline_ms);
		if (rc < 0)
			return rc;
		ssize_t len = io_read_some(fd, head, MAX_HEAD_BYTES);
		if (len <= 0 || head->len > MAX_HEAD_BYTES)
			return len < 0 ? (int)len : -ECONNRESET;
	}
	return 0;
}

/* libcurl does not hand over an upgraded connection, so this one request is written by hand. */
int docker_attach(struct docker *docker, const char *container, struct error *err)
{
	auto_close int fd = io_connect_unix(docker->socket_path, NULL);
	if (fd < 0)
		return away(docker, strerror(-fd), err);
	auto_free char *request =
		xasprintf("POST /v1.%d/containers/%s/attach?stream=1&stdin=1&stdout=1 HTTP/1.1\r\n"
			  "Host: docker\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n",
			  docker->minor, container);
	int64_t deadline_ms = clock_ms() + docker->timeout_ms;
	auto_buf struct buf head = { 0 };
	int rc = io_write_all(fd, slice_of(request), deadline_ms);
	if (rc == 0)
		rc = read_head(fd, deadline_ms, &head);
	if (rc < 0)
		return away(docker, strerror(-rc), err);
	if (!slice_starts_with(buf_slice(&head), "HTTP/1.1 101 "))
		return error_set(err, EIO, "Docker refuses to attach: %.*s",
				 (int)strcspn(buf_text(&head), "\r"), buf_text(&head));
	return take_fd(&fd);
}
