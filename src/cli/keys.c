/* cee keys: tenants' keys, limits and secrets, in the Redis that the settings name. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/json.h"
#include "callback/signature.h"
#include "cli/commands.h"
#include "client/console.h"
#include "http/access.h"
#include "job/result/record.h"
#include "store/accounts/keys.h"
#include "store/accounts/tenants.h"
#include "store/callbacks/callbacks.h"

#define MAX_LIMIT 1000000000
#define DEFAULT_OVERLAP_HOURS 24

const char cli_keys_help[] =
	"Usage: cee keys create TENANT [LIMIT...]   print a new key, which is shown only once\n"
	"       cee keys list [TENANT] [--json]     list the keys' ids\n"
	"       cee keys revoke ID|KEY\n"
	"       cee keys limits TENANT [LIMIT...] [--json]   set limits, and show them\n"
	"       cee keys secret TENANT [OPTION...]  print a new secret for its callbacks\n"
	"\n"
	"Limits, which all of a tenant's keys share; 0 removes one:\n"
	"  --max-queued N            jobs waiting\n"
	"  --max-running N           jobs running at once\n"
	"  --max-stored-mb N         requests, results and problems kept in Redis\n"
	"  --max-blob-store-mb N     blobs, all together\n"
	"  --cpu-seconds-per-day N   CPU time in a UTC day\n"
	"  --rate-limit-rpm N        submissions a minute, in place of RATE_LIMIT_RPM\n"
	"  --max-timeout-ms N        the highest time limit that a run may have\n"
	"  --max-memory-mb N         the highest memory limit that a run may have\n"
	"\n"
	"A tenant without a secret has CALLBACK_SECRET. The operator's tenant is \"default\".\n"
	"  --overlap-hours N         how long the earlier secret signs as well (24)\n"
	"  --remove                  go back to CALLBACK_SECRET\n"
	"\n"
	"Once a key has been created the API needs one, even after the last is revoked.\n"
	"The operator's own keys are in API_KEYS.\n";

struct arguments {
	/* The tenant or the key; NULL if none was given. */
	const char *subject;
	/* A limit that was not given is negative. */
	struct tenant_limits limits;
	bool has_limits;
	bool json;
	int64_t overlap_hours;
	bool removes;
};

/* API processes cache keys briefly. Waiting means that a change holds everywhere once we exit. */
static void wait_for_caches_to_expire(void)
{
	clock_sleep_ms(ACCESS_CACHE_MS);
}

static int create_key(struct store *store, const struct arguments *arguments, struct error *err)
{
	const char *tenant = arguments->subject;
	if (strcmp(tenant, RECORD_DEFAULT_TENANT) == 0)
		return error_set(err, EINVAL,
				 "the tenant \"%s\" holds the operator's jobs; choose another name",
				 tenant);
	char key[KEY_SIZE];
	bool was_required = false;
	int r = keys_check_tenant(tenant, err);
	if (r == 0)
		r = keys_required(store, &was_required, err);
	if (r == 0)
		r = store_set_limits(store, tenant, arguments->limits, err);
	if (r == 0)
		r = keys_create(store, tenant, key, err);
	if (r < 0)
		return r;
	puts(key);
	const struct settings *settings = store_settings(store);
	if (!was_required && !settings->api_keys.count)
		fputs("The API now needs a key. For one that sees every tenant, set API_KEYS.\n",
		      stderr);
	if (!was_required || arguments->has_limits)
		wait_for_caches_to_expire();
	return 0;
}

static int list_keys(struct store *store, const struct arguments *arguments, struct error *err)
{
	auto_free struct key_info *keys = NULL;
	size_t count;
	int r = keys_list(store, &keys, &count, err);
	if (r < 0)
		return r;
	auto_json cJSON *list = cJSON_CreateArray();
	if (!arguments->json)
		printf("%-16s  %-27s  %s\n", "ID", "CREATED", "TENANT");
	for (size_t i = 0; i < count; i++) {
		if (arguments->subject && strcmp(arguments->subject, keys[i].tenant) != 0)
			continue;
		char created[RFC3339_SIZE];
		clock_format(keys[i].created_us, created);
		cJSON *entry = json_append_object(list);
		json_add_text(entry, "id", keys[i].id);
		json_add_text(entry, "tenant", keys[i].tenant);
		json_add_text(entry, "created_at", created);
		if (!arguments->json)
			printf("%s  %s  %s\n", keys[i].id, created, keys[i].tenant);
	}
	if (arguments->json)
		console_print_json(list);
	return 0;
}

static int revoke_key(struct store *store, const struct arguments *arguments, struct error *err)
{
	int r = keys_revoke(store, slice_trim(slice_of(arguments->subject)), err);
	if (r == 0)
		wait_for_caches_to_expire();
	return r;
}

static int change_limits(struct store *store, const struct arguments *arguments, struct error *err)
{
	const char *tenant = arguments->subject;
	if (arguments->limits.rate_limit_rpm > 0 && strcmp(tenant, RECORD_DEFAULT_TENANT) == 0)
		return error_set(err, EINVAL,
				 "the rate of the tenant \"%s\" is set by RATE_LIMIT_RPM", tenant);
	if ((arguments->limits.max_timeout_ms > 0 || arguments->limits.max_memory_mb > 0) &&
	    strcmp(tenant, RECORD_DEFAULT_TENANT) == 0)
		return error_set(err, EINVAL,
				 "the ceilings of the tenant \"%s\" are set in languages.json",
				 tenant);
	struct tenant_limits limits;
	int r = keys_check_tenant(tenant, err);
	if (r == 0 && arguments->has_limits)
		r = store_set_limits(store, tenant, arguments->limits, err);
	if (r == 0)
		r = store_get_limits(store, tenant, &limits, err);
	if (r < 0)
		return r;
	auto_json cJSON *json = cJSON_CreateObject();
	for (size_t i = 0; i < TENANT_LIMIT_COUNT; i++) {
		int64_t value = *tenant_limit(&limits, i);
		json_add_int(json, tenant_limit_name(i), value);
		if (!arguments->json)
			printf("%-20s %" PRId64 "%s\n", tenant_limit_name(i), value,
			       value ? "" : " (not set)");
	}
	if (arguments->json)
		console_print_json(json);
	if (arguments->limits.rate_limit_rpm >= 0 || arguments->limits.max_timeout_ms >= 0 ||
	    arguments->limits.max_memory_mb >= 0)
		wait_for_caches_to_expire();
	return 0;
}

static int change_secret(struct store *store, const struct arguments *arguments, struct error *err)
{
	auto_buf struct buf secret = { 0 };
	int r = arguments->removes ? 0 : callback_secret_new(&secret, err);
	if (r == 0)
		r = callbacks_set_secret(store, arguments->subject, buf_text(&secret),
					 arguments->overlap_hours * 3600, err);
	if (r == 0 && secret.len)
		puts(buf_text(&secret));
	return r;
}

/* What getopt_long() returns for each kind of option. An action takes a sum of them. */
enum {
	OPTION_LIMIT = 1 << 0,
	OPTION_JSON = 1 << 1,
	OPTION_OVERLAP = 1 << 2,
	OPTION_REMOVE = 1 << 3,
};

static const struct action {
	const char *name;
	/* Its required argument, as a message names it; NULL if it needs none. */
	const char *required;
	int options;
	int (*run)(struct store *store, const struct arguments *arguments, struct error *err);
} actions[] = {
	{ "create", "a tenant's name", OPTION_LIMIT, create_key },
	{ "list", NULL, OPTION_JSON, list_keys },
	{ "revoke", "a key or its id", 0, revoke_key },
	{ "limits", "a tenant's name", OPTION_LIMIT | OPTION_JSON, change_limits },
	{ "secret", "a tenant's name", OPTION_OVERLAP | OPTION_REMOVE, change_secret },
};

/* "max-queued" for the limit max_queued. */
static char *option_name(size_t limit)
{
	char *name = xstrdup(tenant_limit_name(limit));
	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	return name;
}

/* argv[0] is the action's name. */
static int parse_arguments(int argc, char **argv, const struct action *action,
			   struct arguments *out, struct error *err)
{
	auto_strv struct strv names = { 0 };
	struct option options[TENANT_LIMIT_COUNT + 4] = {
		[TENANT_LIMIT_COUNT] = { "json", no_argument, NULL, OPTION_JSON },
		{ "overlap-hours", required_argument, NULL, OPTION_OVERLAP },
		{ "remove", no_argument, NULL, OPTION_REMOVE },
	};
	for (size_t i = 0; i < TENANT_LIMIT_COUNT; i++) {
		strv_push(&names, option_name(i));
		options[i] =
			(struct option){ names.items[i], required_argument, NULL, OPTION_LIMIT };
		*tenant_limit(&out->limits, i) = -1;
	}
	int found;
	int index;
	optind = 0;
	while ((found = getopt_long(argc, argv, ":", options, &index)) != -1) {
		if (found == ':' || found == '?')
			return error_set(err, EINVAL, "%s %s", argv[optind - 1],
					 found == ':' ? "needs a number"
						      : "is no option of cee keys");
		if (!(action->options & found))
			return error_set(err, EINVAL, "keys %s does not take --%s", action->name,
					 options[index].name);
		out->json |= found == OPTION_JSON;
		out->has_limits |= found == OPTION_LIMIT;
		out->removes |= found == OPTION_REMOVE;
		int64_t *number = found == OPTION_LIMIT ? tenant_limit(&out->limits, (size_t)index)
							: &out->overlap_hours;
		if (options[index].has_arg &&
		    slice_to_int(slice_of(optarg), 0, MAX_LIMIT, number) < 0)
			return error_set(err, EINVAL, "--%s must be a whole number from 0 to %d",
					 options[index].name, MAX_LIMIT);
	}
	out->subject = argv[optind];
	if (action->required && !out->subject)
		return error_set(err, EINVAL, "keys %s needs %s", action->name, action->required);
	if (argc - optind > 1)
		return error_set(err, EINVAL, "keys %s takes one name; quote it if it has spaces",
				 action->name);
	return 0;
}

int cli_keys(int argc, char **argv, const struct settings *settings)
{
	const struct action *action = NULL;
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(actions); i++)
		if (strcmp(argv[1], actions[i].name) == 0)
			action = &actions[i];
	if (!action)
		return report_bad_usage(
			"keys needs one of create, list, revoke, limits and secret");

	struct error err;
	struct arguments arguments = { .overlap_hours = DEFAULT_OVERLAP_HOURS };
	if (parse_arguments(argc - 1, argv + 1, action, &arguments, &err) < 0)
		return report_bad_usage("%s", err.message);
	auto_store struct store *store = NULL;
	if (store_open(settings, &store, &err) < 0 || action->run(store, &arguments, &err) < 0 ||
	    console_flush(&err) < 0)
		return report_failure("%s", err.message);
	return 0;
}
