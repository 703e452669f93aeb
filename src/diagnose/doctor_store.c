/* The doctor's checks of Redis and Postgres. */
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "diagnose/doctor_checks.h"
#include "host/redis_failure.h"
#include "store/history/history.h"
#include "store/queue/disk.h"

/* On a full disk Redis comes back after each death, so a recent one is reported all the same. */
#define RECENT_FAILURE_US INT64_C(300000000)

static const struct durability_rule {
	const char *name;
	const char *wanted;
	const char *risk;
	bool fatal;
} durability_rules[] = {
	{ "appendonly", "yes", "a restart of Redis loses accepted jobs", true },
	{ "appendfsync", "always", "a crash loses the jobs of the last seconds", false },
	{ "maxmemory-policy", "noeviction", "a full Redis drops jobs", true },
};

/* True if Redis follows the rule. Otherwise reports a warning or a fault. */
static bool check_rule(struct doctor *doctor, struct store *store,
		       const struct durability_rule *rule)
{
	auto_args struct store_args args = { 0 };
	store_arg(&args, "CONFIG");
	store_arg(&args, "GET");
	store_arg(&args, rule->name);
	auto_reply redisReply *reply = NULL;
	auto_free char *remedy = xasprintf("set `%s %s` in redis.conf", rule->name, rule->wanted);
	if (store_command(store, &args, &reply, NULL) < 0) {
		doctor_warn(doctor, remedy, "Redis does not show its %s", rule->name);
		return false;
	}
	const char *value = reply_text(reply_field(reply, rule->name));
	if (strcmp(value, rule->wanted) == 0)
		return true;
	(rule->fatal ? doctor_fault : doctor_warn)(doctor, remedy, "%s is \"%s\", so %s",
						   rule->name, value, rule->risk);
	return false;
}

static void check_private_socket(struct doctor *doctor)
{
	auto_free char *path = xasprintf("%s/redis.sock", doctor->settings->cee_run_dir);
	auto_free char *remedy = xasprintf("chmod 600 %s", path);
	struct stat status;
	if (lstat(path, &status) == 0 && S_ISSOCK(status.st_mode) &&
	    (status.st_mode & (S_IWGRP | S_IWOTH)))
		doctor_fault(doctor, remedy, "other users can connect to %s", path);
}

static void check_disk(struct doctor *doctor, struct store *store)
{
	const char *folder = doctor->settings->redis_data_dir;
	struct error err;
	if (*folder && access(folder, F_OK) < 0 && !doctor->settings->redis_private)
		doctor_fault(doctor, "correct REDIS_DATA_DIR, or unset it on this host",
			     "cannot see %s, so Redis's disk is not watched", folder);
	if (store_check_disk(store, &err) == -EDQUOT)
		doctor_fault(
			doctor,
			"free some of that disk; if cee's own data fills it, lower MAX_STORED_MB",
			"%s", err.message);
}

/* Reports why the private Redis died, if that is known and still matters. */
static bool report_failure_of_redis(struct doctor *doctor, bool answers)
{
	struct redis_failure failure;
	if (!doctor->settings->redis_private || !redis_failure_load(doctor->settings, &failure))
		return false;
	if (answers && (redis_failure_kind_of(failure.reason) != REDIS_FAILURE_DISK_FULL ||
			clock_unix_us() - failure.unix_us > RECENT_FAILURE_US))
		return false;
	char time[RFC3339_SIZE];
	clock_format(failure.unix_us, time);
	auto_free char *remedy = redis_failure_remedy(doctor->settings, &failure);
	(answers ? doctor_warn : doctor_fault)(
		doctor, remedy, "Redis %s died at %s, saying: %s",
		answers ? "answers, but" : "does not answer. It last", time, failure.reason);
	return true;
}

void doctor_check_redis(struct doctor *doctor)
{
	struct error err;
	auto_store struct store *store = NULL;
	auto_args struct store_args ping = { 0 };
	store_arg(&ping, "PING");
	if (store_open(doctor->settings, &store, &err) < 0 ||
	    store_command(store, &ping, NULL, &err) < 0) {
		if (report_failure_of_redis(doctor, false))
			return;
		doctor_fault(doctor,
			     doctor->settings->redis_private
				     ? "systemctl start cee-redis, or start cee serve"
				     : "start that Redis, or correct REDIS_URL",
			     "%s", err.message);
		return;
	}
	report_failure_of_redis(doctor, true);
	bool durable = true;
	for (size_t i = 0; i < ARRAY_SIZE(durability_rules); i++)
		durable &= check_rule(doctor, store, &durability_rules[i]);
	if (durable)
		doctor_ok(doctor, "%s puts every write on disk", store_address(store));
	check_disk(doctor, store);
	if (doctor->settings->redis_private)
		check_private_socket(doctor);
}

static void check_history(struct doctor *doctor)
{
	struct error err;
	auto_history struct history *history = NULL;
	if (history_open(doctor->settings, &history, &err) < 0 || history_check(history, &err) < 0)
		doctor_fault(
			doctor,
			"start Postgres, or correct DATABASE_URL, whose files CEE_USER must be "
			"able to read; a worker makes the tables",
			"%s", err.message);
	else if (history_is_unencrypted(history))
		doctor_warn(doctor,
			    "unless it is on this host, add sslmode=verify-full and sslrootcert to "
			    "DATABASE_URL",
			    "it answers, and has cee's tables, but without TLS");
	else
		doctor_ok(doctor, "it answers, and has cee's tables");
}

void doctor_check_postgres(struct doctor *doctor)
{
	if (*doctor->settings->database_url)
		doctor_as_cee_user(doctor, check_history);
	else
		doctor_skip(doctor, "DATABASE_URL is unset, so there is no history");
}
