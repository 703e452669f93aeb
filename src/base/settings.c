#include "base/settings.h"

#include <arpa/inet.h>
#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <openssl/sha.h>
#include <sched.h>
#include <string.h>

#include "base/alloc.h"
#include "base/envfile.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/settings_table.h"
#include "base/utf8.h"

#define SYSTEM_DOCKER "/var/run/docker.sock"
/* The daemon that scripts/up starts where there is none. */
#define PRIVATE_DOCKER "/run/cee-docker/docker.sock"
#define DEFAULT_MAX_WORKERS 10
#define WORKER_ID_MAX_LEN 63
#define WORKER_ID_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* The position of `value` among choices that are separated by "|", or -1. */
static int find_choice(const char *choices, struct slice value)
{
	auto_strv struct strv names = { 0 };
	strv_split(&names, slice_of(choices), '|');
	for (size_t i = 0; i < names.count; i++)
		if (slice_is_nocase(value, names.items[i]))
			return (int)i;
	return -1;
}

/* Takes a unit such as "m", "MB" or "MiB" off the end, and returns its size in bytes. */
static int64_t take_unit(struct slice *value)
{
	size_t digits = 0;
	while (digits < value->len && isdigit((unsigned char)value->data[digits]))
		digits++;
	int unit = find_choice("b|b|b|k|kb|kib|m|mb|mib|g|gb|gib",
			       slice_trim(slice_at(*value, digits, SIZE_MAX)));
	if (unit < 0)
		return 1;
	value->len = digits;
	return INT64_C(1) << (unit / 3 * 10);
}

static int read_number(const struct setting *row, struct slice value, int64_t *out,
		       struct error *err)
{
	struct slice digits = value;
	int64_t unit = row->kind == SETTING_SIZE ? take_unit(&digits) : 1;
	if (slice_ends_with(digits, ".0"))
		digits.len -= 2;
	int64_t number = 0;
	if (slice_to_int(digits, 0, row->max / unit, &number) < 0 || number * unit < row->min)
		return error_set(err, EINVAL,
				 "%s: \"%s\" is not a whole number%s from %" PRId64 " to %" PRId64,
				 row->name, utf8_excerpt(value).text,
				 row->kind == SETTING_SIZE ? " of bytes (or of k, m or g)" : "",
				 row->min, row->max);
	*out = number * unit;
	return 0;
}

static int read_choice(const struct setting *row, struct slice value, void *field,
		       struct error *err)
{
	bool flag = row->kind == SETTING_FLAG;
	int choice = find_choice(flag ? "false|true|0|1|no|yes|off|on|f|t" : row->choices, value);
	if (choice < 0)
		return error_set(err, EINVAL, "%s: \"%s\" is not one of %s", row->name,
				 utf8_excerpt(value).text, flag ? "true|false" : row->choices);
	if (flag)
		*(bool *)field = choice % 2;
	else
		*(int *)field = choice;
	return 0;
}

static int assign(struct settings *settings, const struct setting *row, struct slice value,
		  struct error *err)
{
	void *field = (char *)settings + row->offset;
	/* The value stays out of this message: it may be a key or a password. */
	for (size_t i = 0; i < value.len; i++)
		if (iscntrl((unsigned char)value.data[i]))
			return error_set(err, EINVAL, "%s: the value holds a control character",
					 row->name);
	switch (row->kind) {
	case SETTING_TEXT:
		*(char **)field = slice_dup(value);
		return 0;
	case SETTING_LIST:
		strv_split(field, value, ',');
		return 0;
	case SETTING_NUMBER:
	case SETTING_SIZE:
		return value.len ? read_number(row, value, field, err) : 0;
	default:
		return read_choice(row, value, field, err);
	}
}

static void replace(char **field, char *value)
{
	free(*field);
	*field = value;
}

static void make_absolute(char **path)
{
	auto_free char *here = **path == '/' ? NULL : realpath(".", NULL);
	if (here)
		replace(path, xasprintf("%s/%s", here, *path));
	for (size_t len = strlen(*path); len > 1 && (*path)[len - 1] == '/'; len--)
		(*path)[len - 1] = '\0';
}

static void resolve_paths(struct settings *settings)
{
	if (!*settings->cee_run_dir)
		replace(&settings->cee_run_dir, xstrdup(settings->cee_state_dir));
	if (!*settings->languages_config)
		replace(&settings->languages_config, paths_data("languages.json"));
	if (!*settings->docker_host) {
		bool private = access(SYSTEM_DOCKER, F_OK) < 0 && access(PRIVATE_DOCKER, F_OK) == 0;
		replace(&settings->docker_host,
			xasprintf("unix://%s", private ? PRIVATE_DOCKER : SYSTEM_DOCKER));
	}
	make_absolute(&settings->cee_state_dir);
	make_absolute(&settings->cee_run_dir);
	make_absolute(&settings->languages_config);
	make_absolute(&settings->native_rootfs_dir);
	settings->redis_private = !*settings->redis_url;
	if (settings->redis_private)
		replace(&settings->redis_url,
			xasprintf("unix://%s/redis.sock", settings->cee_run_dir));
}

static int resolve_listen_address(struct settings *settings, struct error *err)
{
	struct slice address = slice_of(settings->listen_address);
	if (!address.len)
		address = slice_of(settings->api_keys.count ? "0.0.0.0" : "127.0.0.1");
	else if (slice_is_nocase(address, "localhost"))
		address = SLICE("127.0.0.1");
	else if (slice_ends_with(address, "]") && slice_consume(&address, "["))
		address.len--;
	replace(&settings->listen_address, slice_dup(address));

	struct in6_addr parsed;
	if (inet_pton(AF_INET, settings->listen_address, &parsed) != 1 &&
	    inet_pton(AF_INET6, settings->listen_address, &parsed) != 1)
		return error_set(
			err, EINVAL,
			"LISTEN_ADDRESS: \"%s\" is not an IP address (the port goes in PORT)",
			utf8_excerpt(slice_of(settings->listen_address)).text);
	return 0;
}

static char *default_worker_id(const char *state_dir)
{
	char host[HOST_NAME_MAX + 1] = "";
	gethostname(host, sizeof(host) - 1);
	auto_buf struct buf identity = { 0 };
	/* Cloned hosts often share a name. Where the file is missing, the name has to do. */
	io_read_file("/etc/machine-id", KIB, &identity, NULL);
	buf_printf(&identity, "%s %s", host, state_dir);
	unsigned char hash[SHA256_DIGEST_LENGTH];
	SHA256((unsigned char *)identity.data, identity.len, hash);
	host[strspn(host, WORKER_ID_BYTES)] = '\0';
	return xasprintf("%.48s-%02x%02x%02x%02x", *host ? host : "worker", hash[0], hash[1],
			 hash[2], hash[3]);
}

static int resolve_worker(struct settings *settings, struct error *err)
{
	if (!settings->max_workers) {
		cpu_set_t cores;
		int64_t count =
			sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
		int64_t fit = count * settings->docker_cpu_period / settings->docker_cpu_quota;
		settings->max_workers =
			fit > DEFAULT_MAX_WORKERS ? DEFAULT_MAX_WORKERS : fit + !fit;
	}
	if (!*settings->worker_id)
		replace(&settings->worker_id, default_worker_id(settings->cee_state_dir));
	size_t len = strspn(settings->worker_id, WORKER_ID_BYTES);
	if (settings->worker_id[len] || len > WORKER_ID_MAX_LEN)
		return error_set(
			err, EINVAL,
			"WORKER_ID: use at most %d letters, digits, dots, dashes or underscores",
			WORKER_ID_MAX_LEN);
	return 0;
}

static void warn_of_unknown(const char *path, const struct strv *file)
{
	for (size_t i = 0; i < file->count; i++) {
		struct slice name = { file->items[i], strcspn(file->items[i], "=") };
		size_t row = 0;
		while (row < settings_count && !slice_is(name, settings_table[row].name))
			row++;
		if (row == settings_count)
			log_warn("%s: %.*s is not a setting, and is ignored", path,
				 SLICE_ARGS(name));
	}
}

static int read_file(const char *path, struct strv *out, struct error *err)
{
	auto_buf struct buf text = { 0 };
	int r = io_read_file(path, MIB, &text, err);
	if (r < 0)
		return r;
	r = envfile_parse(buf_slice(&text), out, err);
	if (r < 0)
		return error_wrap(err, r, "%s", path);
	warn_of_unknown(path, out);
	return 0;
}

int settings_apply(struct settings *out, const struct strv *file, struct error *err)
{
	*out = (struct settings){ .config_path = xstrdup("") };
	assert(settings_count > 0);
	for (size_t i = 0; i < settings_count; i++) {
		const struct setting *row = &settings_table[i];
		struct slice value = slice_trim(slice_of(getenv(row->name)));
		if (!value.len)
			value = slice_trim(slice_of(envfile_get(file, row->name)));
		int r = assign(out, row, value.len ? value : slice_of(row->fallback), err);
		if (r < 0)
			return r;
	}
	resolve_paths(out);
	int r = resolve_listen_address(out, err);
	return r < 0 ? r : resolve_worker(out, err);
}

int settings_load(struct settings *out, const char *config_path, struct error *err)
{
	*out = (struct settings){ 0 };
	auto_strv struct strv file = { 0 };
	int r = config_path ? read_file(config_path, &file, err) : 0;
	if (r == 0)
		r = settings_apply(out, &file, err);
	if (r == 0 && config_path) {
		replace(&out->config_path, xstrdup(config_path));
		make_absolute(&out->config_path);
	}
	return r;
}

void settings_free(struct settings *settings)
{
	for (size_t i = 0; i < settings_count; i++) {
		void *field = (char *)settings + settings_table[i].offset;
		if (settings_table[i].kind == SETTING_TEXT)
			free(*(char **)field);
		else if (settings_table[i].kind == SETTING_LIST)
			strv_free(field);
	}
	free(settings->config_path);
	*settings = (struct settings){ 0 };
}

bool settings_listen_is_loopback(const struct settings *settings)
{
	struct in6_addr address;
	if (inet_pton(AF_INET6, settings->listen_address, &address) == 1)
		return IN6_IS_ADDR_LOOPBACK(&address);
	return slice_starts_with(slice_of(settings->listen_address), "127.");
}

int settings_check_listen(const struct settings *settings, struct error *err)
{
	if (settings_listen_is_loopback(settings) || settings->api_keys.count ||
	    settings->require_api_key || settings->allow_open_access)
		return 0;
	return error_set(
		err, EINVAL,
		"LISTEN_ADDRESS: %s would let anyone on the network run code; set API_KEYS "
		"or REQUIRE_API_KEY=true, or else ALLOW_OPEN_ACCESS=true",
		settings->listen_address);
}

void settings_describe(FILE *out)
{
	for (size_t i = 0; i < settings_count; i++)
		fprintf(out, "%s=%s\t%s\n", settings_table[i].name, settings_table[i].fallback,
			settings_table[i].help);
}
