/* The settings that follow from others, or from the host. */
#include <arpa/inet.h>
#include <ctype.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/digest.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/utf8.h"
#include "config/settings_table.h"

#define SYSTEM_DOCKER "/var/run/docker.sock"
/* The daemon that scripts/up starts where there is none. */
#define PRIVATE_DOCKER "/run/cee-docker/docker.sock"
#define DEFAULT_MAX_WORKERS 10
#define DEFAULT_SPARE_SLOTS 1
#define MIN_WORKER_MEMORY_MB 16
#define WORKER_ID_MAX_LEN 63
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static void replace(char **field, char *value)
{
	free(*field);
	*field = value;
}

static void drop_last_slashes(char *path)
{
	for (size_t len = strlen(path); len > 1 && path[len - 1] == '/'; len--)
		path[len - 1] = '\0';
}

static void make_absolute(char **path)
{
	auto_free char *here = **path == '/' ? NULL : realpath(".", NULL);
	if (here)
		replace(path, xasprintf("%s/%s", here, *path));
	drop_last_slashes(*path);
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
	if (*settings->config_path)
		make_absolute(&settings->config_path);
	make_absolute(&settings->cee_state_dir);
	make_absolute(&settings->cee_run_dir);
	make_absolute(&settings->languages_config);
	make_absolute(&settings->native_rootfs_dir);
	settings->redis_private = !*settings->redis_url;
	if (settings->redis_private) {
		replace(&settings->redis_url,
			xasprintf("unix://%s/redis.sock", settings->cee_run_dir));
		replace(&settings->redis_data_dir, xasprintf("%s/redis", settings->cee_state_dir));
	}
}

/* What stands in a URL unescaped, so that the path which is signed is the one that is sent. */
static bool is_bucket_and_prefix(const char *text)
{
	return isalnum((unsigned char)*text) && !text[strspn(text, NAME_BYTES "/")] &&
	       !strstr(text, "//") && !strstr(text, "/.");
}

static int resolve_s3(struct settings *settings, struct error *err)
{
	drop_last_slashes(settings->blob_url);
	if (strlen(settings->blob_url) <= strlen("s3://") ||
	    !is_bucket_and_prefix(settings->blob_url + strlen("s3://")))
		return error_set(err, EINVAL,
				 "BLOB_URL: write s3://BUCKET or s3://BUCKET/PREFIX, with letters, "
				 "digits, dots, dashes and underscores");
	if (settings->aws_region[strspn(settings->aws_region, NAME_BYTES)])
		return error_set(err, EINVAL, "AWS_REGION: \"%s\" is no region, such as eu-west-1",
				 utf8_excerpt(slice_of(settings->aws_region)).text);
	drop_last_slashes(settings->s3_endpoint);
	struct slice host = slice_of(settings->s3_endpoint);
	if (host.len && (!(slice_consume(&host, "https://") || slice_consume(&host, "http://")) ||
			 strspn(host.data, NAME_BYTES ":[]") != host.len))
		return error_set(err, EINVAL,
				 "S3_ENDPOINT: write https://HOST or http://HOST:PORT, with no "
				 "path or password");
	return 0;
}

static int resolve_blobs(struct settings *settings, struct error *err)
{
	if (!*settings->cache_dir)
		replace(&settings->cache_dir, xasprintf("%s/cache", settings->cee_state_dir));
	make_absolute(&settings->cache_dir);
	settings->blob_dir = xstrdup("");
	if (strncasecmp(settings->blob_url, "s3://", strlen("s3://")) == 0)
		return resolve_s3(settings, err);
	struct slice folder = slice_of(settings->blob_url);
	if (!slice_consume(&folder, "file://") && strstr(settings->blob_url, "://"))
		return error_set(err, EINVAL,
				 "BLOB_URL: write a folder's path, or s3://BUCKET/PREFIX; a "
				 "server's address goes in S3_ENDPOINT");
	replace(&settings->blob_url,
		folder.len ? slice_dup(folder) : xasprintf("%s/blobs", settings->cee_state_dir));
	make_absolute(&settings->blob_url);
	replace(&settings->blob_dir, xstrdup(settings->blob_url));
	return 0;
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

static int resolve_compatible_apis(struct settings *settings, struct error *err)
{
	static const char *const known[] = { "judge0", "piston", "jobe", "mcp" };
	auto_strv struct strv asked = settings->compatible_apis;
	settings->compatible_apis = (struct strv){ 0 };
	for (size_t i = 0; i < asked.count; i++) {
		struct slice name = slice_of(asked.items[i]);
		size_t k = 0;
		while (k < ARRAY_SIZE(known) && !slice_is_nocase(name, known[k]))
			k++;
		if (k < ARRAY_SIZE(known))
			strv_add(&settings->compatible_apis, known[k]);
		else if (asked.count > 1 || !slice_is_nocase(name, "none"))
			return error_set(
				err, EINVAL,
				"COMPATIBLE_APIS has \"%s\"; write none, or any of judge0, "
				"piston, jobe and mcp",
				utf8_excerpt(name).text);
	}
	if (settings->judge0_port && !strv_contains(&settings->compatible_apis, "judge0"))
		return error_set(err, EINVAL,
				 "JUDGE0_PORT is set, but COMPATIBLE_APIS lacks judge0");
	if (settings->judge0_port == settings->port)
		return error_set(err, EINVAL, "JUDGE0_PORT must differ from PORT");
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
	host[strspn(host, NAME_BYTES)] = '\0';
	return xasprintf("%.48s-%.8s", *host ? host : "worker",
			 digest_hex(buf_slice(&identity)).text);
}

/* Takes a core or a range of them, such as "2" or "2-5". */
static int add_cores(struct settings *settings, struct slice range, cpu_set_t *unnamed_cores,
		     struct error *err)
{
	struct slice rest = range;
	struct slice first_text = { 0 };
	slice_split(&rest, '-', &first_text);
	int64_t first = 0;
	int64_t last = 0;
	if (slice_to_int(slice_trim(first_text), 0, CPU_SETSIZE - 1, &first) < 0 ||
	    slice_to_int(slice_trim(slice_contains(range, '-') ? rest : first_text), first,
			 CPU_SETSIZE - 1, &last) < 0)
		return error_set(err, EINVAL,
				 "SLOT_CORES: \"%s\" is no core or range, such as 2 or 2-5",
				 utf8_excerpt(range).text);
	for (int core = (int)first; core <= last; core++) {
		if (!CPU_ISSET(core, unnamed_cores))
			return error_set(err, EINVAL, "SLOT_CORES names core %d twice", core);
		CPU_CLR(core, unnamed_cores);
		settings->slot_core_numbers = xreallocarray(
			settings->slot_core_numbers, settings->slot_core_count + 1, sizeof(int));
		settings->slot_core_numbers[settings->slot_core_count++] = core;
	}
	return 0;
}

static int resolve_slot_cores(struct settings *settings, struct error *err)
{
	cpu_set_t unnamed_cores;
	memset(&unnamed_cores, 0xff, sizeof(unnamed_cores));
	auto_strv struct strv ranges = { 0 };
	strv_split(&ranges, slice_of(settings->slot_cores), ',');
	for (size_t i = 0; i < ranges.count; i++) {
		int r = add_cores(settings, slice_of(ranges.items[i]), &unnamed_cores, err);
		if (r < 0)
			return r;
	}
	int64_t count = (int64_t)settings->slot_core_count;
	int64_t asked_spares = MAX(settings->spare_slots, 0);
	if (count && !settings->max_workers)
		settings->max_workers = MAX(count - asked_spares, 1);
	if (count && settings->max_workers + asked_spares > count)
		return error_set(err, EINVAL,
				 "SLOT_CORES names %d cores, too few for MAX_WORKERS%s", (int)count,
				 asked_spares ? " and SPARE_SLOTS" : "");
	if (settings->spare_slots == SETTING_UNSET)
		settings->spare_slots =
			count ? MIN(count - settings->max_workers, DEFAULT_SPARE_SLOTS)
			      : DEFAULT_SPARE_SLOTS;
	return 0;
}

/*
 * Without a quota a job may use one core, and there are two slots to a core, so it is sure of half.
 */
static void resolve_cpu(struct settings *settings)
{
	int64_t period = settings->docker_cpu_period;
	int64_t share = settings->docker_cpu_quota ? settings->docker_cpu_quota : period / 2;
	if (!settings->docker_cpu_quota)
		settings->docker_cpu_quota = period;
	if (settings->max_workers)
		return;
	cpu_set_t cores;
	int64_t count = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
	settings->max_workers = MAX(1, MIN(count * period / share, DEFAULT_MAX_WORKERS));
}

/* In a container, the top cgroup that is visible has the container's limit. */
static int64_t host_memory_bytes(void)
{
	static const char *const limit_files[] = { "/sys/fs/cgroup/memory.max",
						   "/sys/fs/cgroup/memory/memory.limit_in_bytes" };
	int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	for (size_t i = 0; i < ARRAY_SIZE(limit_files); i++) {
		auto_buf struct buf text = { 0 };
		int64_t limit = 0;
		if (io_read_file(limit_files[i], KIB, &text, NULL) == 0 &&
		    slice_to_int(slice_trim(buf_slice(&text)), 1, bytes, &limit) == 0)
			bytes = limit;
	}
	return bytes;
}

static int resolve_worker(struct settings *settings, struct error *err)
{
	int r = resolve_slot_cores(settings, err);
	if (r < 0)
		return r;
	resolve_cpu(settings);
	if (!settings->worker_memory_mb)
		settings->worker_memory_mb =
			MAX(host_memory_bytes() / (int64_t)MIB * 3 / 4, MIN_WORKER_MEMORY_MB);
	if (!*settings->worker_id)
		replace(&settings->worker_id, default_worker_id(settings->cee_state_dir));
	size_t len = strspn(settings->worker_id, NAME_BYTES);
	if (settings->worker_id[len] || len > WORKER_ID_MAX_LEN)
		return error_set(
			err, EINVAL,
			"WORKER_ID: use at most %d letters, digits, dots, dashes or underscores",
			WORKER_ID_MAX_LEN);
	return 0;
}

int settings_resolve(struct settings *settings, struct error *err)
{
	resolve_paths(settings);
	int r = resolve_blobs(settings, err);
	if (r == 0)
		r = resolve_listen_address(settings, err);
	if (r == 0)
		r = resolve_compatible_apis(settings, err);
	return r < 0 ? r : resolve_worker(settings, err);
}
