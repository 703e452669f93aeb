#include "client/problem/server.h"

#include <ctype.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "client/console.h"
#include "client/interrupt.h"
#include "job/id.h"

#define WAIT_FOR_BUSY_SERVER_MS (10 * 60 * 1000)
/* A longer Retry-After is a day's quota, which nobody wants to wait for. */
#define MAX_RETRY_AFTER_SECONDS 120
#define SIGNAL_CHECK_MS 100

/* A server that has never answered is more likely a wrong address than one that restarts. */
static atomic_bool has_answered;

bool server_wait_to_retry(const struct http_client *http, int rc, int64_t *give_up_ms,
			  const struct error *err)
{
	static atomic_bool has_told;
	if (http->status)
		has_answered = true;
	int64_t for_ms = http->status ? WAIT_FOR_BUSY_SERVER_MS : HTTP_CLIENT_RECONNECT_MS;
	if (!has_answered || interrupt_signal ||
	    http->retry_after_seconds > MAX_RETRY_AFTER_SECONDS ||
	    !http_client_may_retry(rc, give_up_ms, for_ms))
		return false;
	if (!atomic_exchange(&has_told, true))
		console_note("waiting for the server: %s", err->message);
	int64_t until_ms = clock_ms() + MAX(http->retry_after_seconds, 1) * 1000;
	while (!interrupt_signal && clock_left_ms(until_ms) > 0)
		clock_sleep_ms(SIGNAL_CHECK_MS);
	return !interrupt_signal;
}

static int call_patiently(struct http_client *http, const struct http_call *call, cJSON **answer,
			  struct error *err)
{
	int64_t give_up_ms = 0;
	int rc;
	do
		rc = http_client_call(http, call, answer, err);
	while (server_wait_to_retry(http, rc, &give_up_ms, err));
	return rc;
}

int server_call(struct http_client *http, const char *method, const char *path, const cJSON *body,
		cJSON **answer, struct error *err)
{
	return call_patiently(http, &(struct http_call){ method, path, .body = body }, answer, err);
}

int server_check_name(const char *name, struct error *err)
{
	const char *end = name;
	while (isalnum((unsigned char)*end) || (*end && strchr("._-", *end)))
		end++;
	if (!*end && name[strspn(name, ".")])
		return 0;
	return error_set(
		err, EINVAL,
		"\"%s\" cannot name a problem: use letters, digits, dots, dashes and underscores",
		name);
}

int server_call_problem(struct http_client *http, const char *method, const char *name,
			const cJSON *body, cJSON **answer, struct error *err)
{
	if (server_check_name(name, err) < 0)
		return -EINVAL;
	auto_free char *path = xasprintf("/problems/%s", name);
	return server_call(http, method, path, body, answer, err);
}

static char *with_random_end(const char *start)
{
	char id[JOB_ID_SIZE];
	job_id_generate(id);
	return xasprintf("%s%s", start, id);
}

int server_submit(struct http_client *http, const cJSON *request, struct remote_job *job,
		  cJSON **answer, struct error *err)
{
	auto_free char *header = with_random_end("Idempotency-Key: ");
	int rc = call_patiently(http, &(struct http_call){ "POST", "/submit", header, request },
				answer, err);
	return rc < 0 ? rc : remote_job_take_id(job, *answer, err);
}

char *server_temporary_name(void)
{
	return with_random_end("temporary-");
}

void server_remove_temporary(struct server *server, char **name)
{
	struct error err;
	int rc = *name ? server_call_problem(&server->http, "DELETE", *name, NULL, NULL, &err) : 0;
	if (rc < 0 && rc != -ENOENT)
		console_note("cannot remove the problem %s: %s", *name, err.message);
	free(TAKE_PTR(*name));
}

int64_t server_ceiling(const struct server *server, const char *field)
{
	int64_t highest = 0;
	const cJSON *language;
	cJSON_ArrayForEach(language, server->languages) {
		if (json_get_bool(language, "available"))
			highest = MAX(highest, json_get_int(language, field, 0));
	}
	return highest;
}

int server_open(struct server *server, const char *url, struct error *err)
{
	*server = (struct server){ 0 };
	console_fill_closed_streams();
	interrupt_catch_signals();
	int rc = http_client_open(&server->http, url, err);
	if (rc == 0)
		rc = server_call(&server->http, "GET", "/languages", NULL, &server->languages, err);
	return rc;
}

void server_close(struct server *server)
{
	http_client_close(&server->http);
	json_free(&server->languages);
}
