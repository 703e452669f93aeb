#include "launcher/docker/image.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "launcher/docker/credentials.h"

#define PULL_SILENCE_MS 120000
#define PROGRESS_MS 1000

struct pull {
	docker_progress_fn *progress;
	void *context;
	int64_t next_progress_ms;
};

int docker_image_inspect(struct docker *docker, const char *reference, struct sandbox_image *out,
			 cJSON **details, struct error *err)
{
	auto_buf struct buf path = { 0 };
	buf_add_text(&path, "/images/");
	docker_escape(&path, slice_of(reference));
	buf_add_text(&path, "/json");
	auto_json cJSON *image = NULL;
	int rc = docker_call(docker, &(struct docker_call){ "GET", buf_text(&path) }, &image, err);
	if (rc < 0)
		return rc;

	const cJSON *labels = json_get(json_get(image, "Config"), "Labels");
	snprintf(out->id, sizeof(out->id), "%s", json_get_text(image, "Id", ""));
	snprintf(out->version, sizeof(out->version), "%s",
		 json_get_text(labels, "cee.version", ""));
	if (details)
		*details = TAKE_PTR(image);
	return 0;
}

static void report(struct pull *pull, const cJSON *event)
{
	const char *layer = json_get_text(event, "id", NULL);
	auto_buf struct buf line = { 0 };
	buf_printf(&line, "%s%s%s", layer ? layer : "", layer ? ": " : "",
		   json_get_text(event, "status", ""));

	const cJSON *detail = json_get(event, "progressDetail");
	int64_t done = json_get_int(detail, "current", 0);
	int64_t total = json_get_int(detail, "total", 0);
	if (done > 0) {
		if (clock_ms() < pull->next_progress_ms)
			return;
		pull->next_progress_ms = clock_ms() + PROGRESS_MS;
		buf_printf(&line, " %.1f", (double)done / MIB);
		if (total > 0)
			buf_printf(&line, " of %.1f", (double)total / MIB);
		buf_add_text(&line, " MiB");
	}
	pull->progress(pull->context, buf_text(&line));
}

/* A failed pull is an event in an answer whose status is 200. */
static int take_event(void *context, struct slice line, struct error *err)
{
	struct pull *pull = context;
	auto_json cJSON *event = NULL;
	if (json_parse(line, &event, NULL) < 0)
		return 0;
	const char *failure = json_get_text(json_get(event, "errorDetail"), "message",
					    json_get_text(event, "error", NULL));
	if (failure)
		return error_set(err, EIO, "%s", failure);
	if (pull->progress)
		report(pull, event);
	return 0;
}

/* Without either, Docker would pull every tag. A colon before the last slash is a port's. */
static bool has_tag_or_digest(const char *reference)
{
	const char *last = strrchr(reference, '/');
	return strchr(last ? last : reference, ':') != NULL;
}

int docker_image_pull(struct docker *docker, const char *reference, docker_progress_fn *progress,
		      void *context, struct error *err)
{
	auto_buf struct buf path = { 0 };
	buf_add_text(&path, "/images/create?fromImage=");
	docker_escape(&path, slice_of(reference));
	if (!has_tag_or_digest(reference))
		buf_add_text(&path, "&tag=latest");

	auto_buf struct buf auth = { 0 };
	/* A public image needs no login, so this failure counts only if the pull fails. */
	struct error login_err;
	bool lacks_login = docker_registry_auth(reference, &auth, &login_err) < 0;
	auto_free char *header =
		auth.len ? xasprintf("X-Registry-Auth: %s", buf_text(&auth)) : NULL;

	struct pull pull = { progress, context };
	struct docker_call call = { "POST",
				    buf_text(&path),
				    .timeout_ms = PULL_SILENCE_MS,
				    .on_line = take_event,
				    .context = &pull,
				    .header = header };
	int rc = docker_call(docker, &call, NULL, err);
	if (rc < 0 && lacks_login)
		error_prefix(err, "with no login, since %s", login_err.message);
	struct sandbox_image image;
	if (rc == 0)
		rc = docker_image_inspect(docker, reference, &image, NULL, err);
	return rc < 0 ? error_wrap(err, rc, "cannot pull %s", reference) : 0;
}
