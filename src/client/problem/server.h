/* The server as `cee problem` and `cee judge` use it: every call waits out a busy server. */
#pragma once

#include "client/remote_job.h"

struct server {
	struct http_client http;
	/* The answer to GET /languages. */
	cJSON *languages;
};

/* Close it whatever the outcome. From here on, a signal sets interrupt_signal. */
int server_open(struct server *server, const char *url, struct error *err);
void server_close(struct server *server);

/* After a call failed with `rc`: waits, and returns true, if it is worth making again. */
bool server_wait_to_retry(const struct http_client *http, int rc, int64_t *give_up_ms,
			  const struct error *err);
/* `body` and `answer` may be NULL. */
int server_call(struct http_client *http, const char *method, const char *path, const cJSON *body,
		cJSON **answer, struct error *err);
/* -EINVAL for a name that could make the path of another route. */
int server_check_name(const char *name, struct error *err);
/* As server_call(), on /problems/NAME. */
int server_call_problem(struct http_client *http, const char *method, const char *name,
			const cJSON *body, cJSON **answer, struct error *err);
/* Makes one job, however often it must try. `answer` may hold warnings. */
int server_submit(struct http_client *http, const cJSON *request, struct remote_job *job,
		  cJSON **answer, struct error *err);

/* A name that no other problem has, for one that is stored only to judge against. */
char *server_temporary_name(void);
/* Frees the name, and says so if the problem could not be removed. */
void server_remove_temporary(struct server *server, char **name);

/* The highest value of a field, such as max_memory_mb, among the languages that can run. */
int64_t server_ceiling(const struct server *server, const char *field);
