/* The doctor's check of callbacks. It calls no receiver. */
#include <inttypes.h>
#include <string.h>

#include "callback/signature.h"
#include "callback/url.h"
#include "diagnose/doctor_checks.h"
#include "store/queue/metrics.h"

/* A sender looks for callbacks every second, but a receiver that hangs holds its own up. */
#define LATE_SECONDS 60
#define OLD_SECONDS 900

static void check_settings(struct doctor *doctor)
{
	const struct settings *settings = doctor->settings;
	const char *ca_file = settings->callback_ca_file;
	size_t hosts = settings->callback_allowed_hosts.count;
	struct error err;
	if (callback_hosts_check(&settings->callback_allowed_hosts, &err) < 0 ||
	    callback_secrets_check(&settings->callback_secret, &err) < 0)
		doctor_fault(doctor, "correct that setting", "%s", err.message);
	else if (!hosts)
		doctor_skip(doctor, "none, since CALLBACK_ALLOWED_HOSTS is empty");
	else if (settings->app_mode != MODE_API && *ca_file && access(ca_file, R_OK) < 0)
		doctor_fault(doctor, "correct or unset CALLBACK_CA_FILE", "cannot read %s: %s",
			     ca_file, strerror(errno));
	else if (!settings->callback_secret.count)
		doctor_warn(doctor, "set CALLBACK_SECRET, or run `cee keys secret TENANT`",
			    "only a tenant with a secret of its own can ask for a signed callback");
	else
		doctor_ok(doctor, "signed, to %zu host%s", hosts, hosts == 1 ? "" : "s");
}

/* A Redis that is away is another check's to report. */
static void check_pending(struct doctor *doctor)
{
	auto_store struct store *store = NULL;
	auto_metrics struct metrics metrics = { 0 };
	if (store_open(doctor->settings, &store, NULL) < 0 ||
	    store_get_metrics(store, &metrics, NULL) < 0)
		return;
	int64_t late_seconds = metrics.callback_lag_us / 1000000;
	int64_t oldest_seconds = metrics.oldest_callback_us / 1000000;
	if (late_seconds > LATE_SECONDS)
		doctor_warn(
			doctor,
			"give a worker CALLBACK_ALLOWED_HOSTS, or look in its log for a receiver "
			"that hangs",
			"%" PRId64 " pending, and one has been due for %" PRId64 " s",
			metrics.callbacks_pending, late_seconds);
	else if (oldest_seconds > OLD_SECONDS)
		doctor_warn(doctor, "search the workers' logs for \"callback to\"",
			    "%" PRId64 " pending, and one has failed for %" PRId64 " minutes",
			    metrics.callbacks_pending, oldest_seconds / 60);
}

void doctor_check_callbacks(struct doctor *doctor)
{
	check_settings(doctor);
	check_pending(doctor);
}
