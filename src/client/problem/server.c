#include "client/problem/server.h"

#include <ctype.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <uuid.h>

#include "base/alloc.h"
#include "base/clock.h"

#define WAIT_FOR_BUSY_SERVER_MS (10 * 60 * 1000)
#define WAIT_FOR_ABSENT_SERVER_MS (60 * 1000)
/* A longer Retry-After is a day's quota, which nobody wants to wait for. */
#define MAX_RETRY_AFTER_SECONDS 120
#define SIGNAL_CHECK_MS 100

/* A server that has never answered is more likely a wrong address than one that restarts. */
static atomic_bool has_answered;

bool server_wait_to_retry(const struct run_http *http, int rc, int64_t *give_up_ms,
			  const struct error *err)
{
	static atomic_bool has_told;
	if (http->status)
		has_answered = true;
	if (rc != -EAGAIN || !has_answered || http->retry_after_seconds > MAX_RETRY_AFTER_SECONDS)
		return false;
	if (!*give_up_ms)
		*give_up_ms = clock_ms() +
			      (http->status ? WAIT_FOR_BUSY_SERVER_MS : WAIT_FOR_ABSENT_SERVER_MS);
	if (clock_left_ms(*give_up_ms) == 0 || run_job_interrupted)
		return false;
	if (!atomic_exchange(&has_told, true))
		run_report_note("waiting for the server: %s", err->message);
	int64_t until_ms = clock_ms() + MAX(http->retry_after_seconds, 1) * 1000;
	while (!run_job_interrupted && clock_left_ms(until_ms) > 0)
		clock_sleep_ms(SIGNAL_CHECK_MS);
	return !run_job_interrupted;
}

static int call_patiently(struct run_http *http, const struct run_call *call, cJSON **answer,
			  struct error *err)
{
	int64_t give_up_ms = 0;
	int rc;
	do
		rc = run_http_call(http, call, answer, err);
	while (server_wait_to_retry(http, rc, &give_up_ms, err));
	return rc;
}

int server_call(struct run_http *http, const char *method, const char *path, const cJSON *body,
		cJSON **answer, struct error *err)
{
	return call_patiently(http, &(struct run_call){ method, path, .body = body }, answer, err);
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

int server_call_problem(struct run_http *http, const char *method, const char *name,
			const cJSON *body, cJSON **answer, struct error *err)
{
	if (server_check_name(name, err) < 0)
		return -EINVAL;
	auto_free char *path = xasprintf("/problems/%s", name);
	return server_call(http, method, path, body, answer, err);
}

static char *with_random_end(const char *start)
{
	uuid_t id;
	char text[UUID_STR_LEN];
	uuid_generate_random(id);
	uuid_unparse_lower(id, text);
	return xasprintf("%s%s", start, text);
}

int server_submit(struct run_http *http, const cJSON *request, struct run_job *job, cJSON **answer,
		  struct error *err)
{
	auto_free char *header = with_random_end("Idempotency-Key: ");
	int rc = call_patiently(http, &(struct run_call){ "POST", "/submit", header, request },
				answer, err);
	return rc < 0 ? rc : run_job_take_id(job, *answer, err);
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
		run_report_note("cannot remove the problem %s: %s", *name, err.message);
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
	*server = (struct server){ .url = url };
	run_job_fill_closed_streams();
	run_job_catch_signals();
	int rc = run_http_open(&server->http, url, getenv("CEE_API_KEY"), err);
	if (rc == 0)
		rc = server_call(&server->http, "GET", "/languages", NULL, &server->languages, err);
	return rc;
}

void server_close(struct server *server)
{
	run_http_close(&server->http);
	json_free(&server->languages);
}
