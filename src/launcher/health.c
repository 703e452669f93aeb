#include "launcher/health.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "launcher/monitor.h"

#define CHECK_MS 1000
#define IMAGE_CHECK_MS 3000
/* Each is a call to Docker, so a long list of languages is looked through in turns. */
#define IMAGES_PER_CHECK 20
#define SWEEP_MS 30000

struct health {
	const struct settings *settings;
	const struct languages *languages;
	struct backend *backend;
	struct language_states *states;
	int fatal_fd;
	pthread_t check_thread, pull_thread;
	atomic_bool pulling;

	/* Only the checking thread uses these. */
	int64_t next_image_check_ms, next_sweep_ms;
	size_t next_image;
	bool pull_started;

	struct monitor monitor;
	bool stopping, fatal;
	bool ready, images_checked;
	/* Why it is not ready. */
	struct error reason;
};

static void set_ready(struct health *health)
{
	MONITOR_HOLD(&health->monitor);
	if (!health->ready)
		log_info("the sandbox backend is ready");
	health->ready = true;
	health->images_checked = true;
	health->reason.message[0] = '\0';
}

void health_report_away(struct health *health, const struct error *cause)
{
	MONITOR_HOLD(&health->monitor);
	if (health->ready || !health->reason.message[0])
		log_error("taking no jobs until this is mended: %s", cause->message);
	health->ready = false;
	health->reason = *cause;
}

static void give_up(struct health *health, const struct error *cause)
{
	MONITOR_HOLD(&health->monitor);
	health->fatal = true;
	health->ready = false;
	health->reason = *cause;
	eventfd_write(health->fatal_fd, 1);
}

static int check_images(struct health *health, struct error *err)
{
	size_t count = health->languages->count;
	size_t due = health_ready(health, NULL) < 0 ? count : MIN(count, IMAGES_PER_CHECK);
	for (size_t i = 0; i < due; i++) {
		int rc = language_states_find_image(health->states, health->next_image, err);
		if (rc < 0)
			return rc;
		health->next_image = (health->next_image + 1) % count;
	}
	health->next_image_check_ms = clock_ms() + IMAGE_CHECK_MS;
	return 0;
}

static void sweep(struct health *health)
{
	struct error err;
	if (health->backend->ops->sweep(health->backend, &err) < 0)
		log_warn("cannot remove leftover sandboxes: %s", err.message);
	health->next_sweep_ms = clock_ms() + SWEEP_MS;
}

static bool wants_pull(const struct health *health, const struct language *language)
{
	const struct strv *names = &health->settings->pre_pull_languages;
	for (size_t i = 0; i < names->count; i++)
		if (languages_find(health->languages, slice_of(names->items[i])) == language)
			return true;
	return names->count == 0;
}

static void *pull_missing(void *context)
{
	struct health *health = context;
	struct backend *backend = health->backend;
	for (size_t i = 0; i < health->languages->count; i++) {
		const struct language *language = &health->languages->items[i];
		struct sandbox_image image;
		struct error err;
		if (wants_pull(health, language) &&
		    backend->ops->find_image(backend, language, &image, &err) == -ENOENT &&
		    backend->ops->pull_image(backend, language, &err) < 0)
			log_error("%s", err.message);
	}
	health->pulling = false;
	return NULL;
}

static void start_pulling(struct health *health)
{
	const struct settings *settings = health->settings;
	if (health->pull_started || !health->backend->ops->pull_image ||
	    (!settings->pre_pull_images && settings->pre_pull_languages.count == 0))
		return;
	health->pull_started = true;
	health->pulling = true;
	health->pull_thread = thread_start(pull_missing, health);
}

static bool check_once(struct health *health)
{
	if (health_ready(health, NULL) < 0)
		health->next_image_check_ms = health->next_sweep_ms = 0;

	struct error err;
	int rc = health->backend->ops->check(health->backend, &err);
	if (rc == 0 && clock_ms() >= health->next_image_check_ms)
		rc = check_images(health, &err);
	if (rc == 0)
		set_ready(health);
	else if (rc == -ENOTSUP)
		give_up(health, &err);
	else
		health_report_away(health, &err);
	return rc == 0;
}

static bool pause_between_checks(struct health *health)
{
	MONITOR_HOLD(&health->monitor);
	if (!health->stopping)
		monitor_wait(&health->monitor, clock_ms() + CHECK_MS);
	return !health->stopping && !health->fatal;
}

static void *check_repeatedly(void *context)
{
	struct health *health = context;
	for (bool ready = health_ready(health, NULL) == 0;; ready = check_once(health)) {
		if (ready)
			start_pulling(health);
		if (ready && clock_ms() >= health->next_sweep_ms)
			sweep(health);
		if (!pause_between_checks(health))
			return NULL;
	}
}

struct health *health_start(const struct settings *settings, const struct languages *languages,
			    struct backend *backend, struct language_states *states, int fatal_fd)
{
	struct health *health = xcalloc(1, sizeof(*health));
	health->settings = settings;
	health->languages = languages;
	health->backend = backend;
	health->fatal_fd = fatal_fd;
	health->monitor = monitor_new();
	health->states = states;

	check_once(health);
	health->check_thread = thread_start(check_repeatedly, health);
	return health;
}

bool health_stop(struct health *health)
{
	monitor_set_flag(&health->monitor, &health->stopping);
	pthread_join(health->check_thread, NULL);

	if (health_ready(health, NULL) == 0)
		sweep(health);
	if (health->pulling)
		return false;
	if (health->pull_started)
		pthread_join(health->pull_thread, NULL);
	free(health);
	return true;
}

void health_status(struct health *health, struct launcher_status *out)
{
	MONITOR_HOLD(&health->monitor);
	out->ready = health->ready;
	out->images_checked = health->images_checked;
	LAUNCHER_COPY_TEXT(out->reason, health->reason.message);
}

int health_ready(struct health *health, struct error *err)
{
	MONITOR_HOLD(&health->monitor);
	if (health->ready)
		return 0;
	return error_set(err, health->fatal ? ENOTSUP : EHOSTDOWN, "%s", health->reason.message);
}

int health_image(struct health *health, size_t language, bool for_proof, struct sandbox_image *out,
		 struct error *err)
{
	if (health_ready(health, err) < 0)
		return -EHOSTDOWN;
	return language_states_image(health->states, language, for_proof, out, err);
}
