/* The doctor's checks of Redis and Postgres. */
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "diagnose/doctor_checks.h"
#include "store/history/history.h"
#include "store/redis/store.h"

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
	if (stat(path, &status) == 0 && (status.st_mode & (S_IWGRP | S_IWOTH)))
		doctor_fault(doctor, remedy, "other users can connect to %s", path);
}

void doctor_check_redis(struct doctor *doctor)
{
	struct error err;
	auto_store struct store *store = NULL;
	auto_args struct store_args ping = { 0 };
	store_arg(&ping, "PING");
	if (store_open(doctor->settings, &store, &err) < 0 ||
	    store_command(store, &ping, NULL, &err) < 0) {
		doctor_fault(doctor,
			     doctor->settings->redis_private
				     ? "systemctl start cee-redis, or start cee serve"
				     : "start that Redis, or correct REDIS_URL",
			     "%s", err.message);
		return;
	}
	bool durable = true;
	for (size_t i = 0; i < ARRAY_SIZE(durability_rules); i++)
		durable &= check_rule(doctor, store, &durability_rules[i]);
	if (durable)
		doctor_ok(doctor, "%s puts every write on disk", store_address(store));
	if (doctor->settings->redis_private)
		check_private_socket(doctor);
}

void doctor_check_postgres(struct doctor *doctor)
{
	struct error err;
	auto_history struct history *history = NULL;
	if (history_open(doctor->settings, &history, &err) < 0 ||
	    (history && history_check(history, &err) < 0))
		doctor_fault(doctor,
			     "start Postgres, or correct DATABASE_URL; a worker makes the tables",
			     "%s", err.message);
	else if (history)
		doctor_ok(doctor, "it answers, and has cee's tables");
	else
		doctor_skip(doctor, "DATABASE_URL is unset, so there is no history");
}
