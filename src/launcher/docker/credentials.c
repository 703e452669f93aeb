#include "launcher/docker/credentials.h"

#include <pwd.h>
#include <string.h>

#include "base/alloc.h"
#include "base/base64.h"
#include "base/io.h"
#include "base/json.h"
#include "base/process.h"

#define HUB_HOST "docker.io"
/* What Docker Hub is called in config.json, and to a helper. */
#define HUB_ADDRESS "https://index.docker.io/v1/"
#define HELPER_TIMEOUT_MS 30000
/* The user name with which a helper says that the secret is a token. */
#define TOKEN_USER "<token>"

/* The host in a key of config.json, which may be a URL. */
static struct slice host_of_address(struct slice address)
{
	struct slice host = address;
	if (!slice_consume(&address, "https://"))
		slice_consume(&address, "http://");
	slice_split(&address, '/', &host);
	return slice_is(host, "index." HUB_HOST) ? SLICE(HUB_HOST) : host;
}

/* The first part of an image's name is a host only if it looks like one. */
static struct slice host_of_image(const char *reference)
{
	struct slice first = { reference, strcspn(reference, "/") };
	bool is_host = reference[first.len] == '/' &&
		       (slice_contains(first, '.') || slice_contains(first, ':') ||
			slice_is(first, "localhost"));
	return is_host ? host_of_address(first) : SLICE(HUB_HOST);
}

static const cJSON *entry_for(const cJSON *by_address, struct slice host)
{
	const cJSON *entry;
	cJSON_ArrayForEach(entry, by_address)
		if (entry->string && slice_equal(host_of_address(slice_of(entry->string)), host))
			return entry;
	return NULL;
}

/* A service of systemd's that runs as root has no HOME. */
static char *config_path(void)
{
	const char *folder = getenv("DOCKER_CONFIG");
	if (folder && *folder)
		return xasprintf("%s/config.json", folder);
	const char *home = getenv("HOME");
	struct passwd entry, *found = NULL;
	char room[4 * KIB];
	if (!home && getpwuid_r(geteuid(), &entry, room, sizeof(room), &found) == 0 && found)
		home = found->pw_dir;
	return xasprintf("%s/.docker/config.json", home ? home : "");
}

/* Leaves `out` NULL if there is no such file. */
static int read_config(cJSON **out, struct error *err)
{
	auto_free char *path = config_path();
	auto_buf struct buf text = { 0 };
	int rc = io_read_file(path, MIB, &text, err);
	if (rc < 0 || !slice_trim(buf_slice(&text)).len)
		return rc == -ENOENT ? 0 : rc;
	rc = json_parse(buf_slice(&text), out, err);
	return rc < 0 ? error_wrap(err, rc, "%s", path) : 0;
}

static int ask_helper(const char *helper, const char *address, cJSON *auth, struct error *err)
{
	/* What a helper says on stderr is shown only if it fails. */
	static const char script[] = "exec 3>&1; said=$(printf %s \"$2\" | \"$1\" get 2>&1 >&3) || "
				     "{ printf %s \"$said\"; exit 1; }";
	auto_free char *program = xasprintf("docker-credential-%s", helper);
	const char *const argv[] = { "sh", "-c", script, "sh", program, address, NULL };
	auto_buf struct buf output = { 0 };
	int code = process_run(argv, &output, HELPER_TIMEOUT_MS, err);
	if (code < 0 || (code && strstr(buf_text(&output), "credentials not found")))
		return code < 0 ? code : 0;
	if (code)
		return error_set(err, EIO, "%s failed: %.*s", program,
				 SLICE_ARGS(slice_trim(buf_slice(&output))));
	auto_json cJSON *answer = NULL;
	if (json_parse(buf_slice(&output), &answer, NULL) < 0)
		return error_set(err, EPROTO, "%s did not answer in JSON", program);
	const char *user = json_get_text(answer, "Username", "");
	bool is_token = strcmp(user, TOKEN_USER) == 0;
	if (!is_token)
		json_add_text(auth, "username", user);
	json_add_text(auth, is_token ? "identitytoken" : "password",
		      json_get_text(answer, "Secret", ""));
	return 0;
}

/* Reads a login that is kept in config.json. The entry's `auth` is USER:PASSWORD in base64. */
static int read_entry(const cJSON *entry, cJSON *auth, struct error *err)
{
	auto_buf struct buf pair = { 0 };
	if (base64_decode(&pair, slice_of(json_get_text(entry, "auth", ""))) < 0)
		return error_set(err, EINVAL, "Docker's config.json has a damaged login for %s",
				 entry->string);
	struct slice password = buf_slice(&pair), user;
	if (pair.len && slice_split(&password, ':', &user)) {
		json_add_slice(auth, "username", user);
		json_add_slice(auth, "password", password);
	}
	static const char *const plain[] = { "identitytoken", "username", "password" };
	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		if (*json_get_text(entry, plain[i], "") && !json_get(auth, plain[i]))
			json_add_text(auth, plain[i], json_get_text(entry, plain[i], ""));
	return 0;
}

static void add_in_url_base64(struct buf *out, const cJSON *json)
{
	auto_buf struct buf text = { 0 };
	json_print(&text, json);
	size_t start = out->len;
	base64_encode(out, buf_slice(&text));
	for (size_t i = start; i < out->len; i++)
		if (out->data[i] == '+' || out->data[i] == '/')
			out->data[i] = out->data[i] == '+' ? '-' : '_';
}

int docker_registry_auth(const char *reference, struct buf *out, struct error *err)
{
	auto_json cJSON *config = NULL;
	int rc = read_config(&config, err);
	if (rc < 0 || !config)
		return rc;
	struct slice host = host_of_image(reference);
	auto_free char *address = slice_dup(slice_is(host, HUB_HOST) ? SLICE(HUB_ADDRESS) : host);
	const char *helper = cJSON_GetStringValue(entry_for(json_get(config, "credHelpers"), host));
	if (!helper)
		helper = json_get_text(config, "credsStore", "");

	auto_json cJSON *auth = cJSON_CreateObject();
	rc = *helper ? ask_helper(helper, address, auth, err)
		     : read_entry(entry_for(json_get(config, "auths"), host), auth, err);
	if (rc < 0 || !auth->child)
		return rc;
	json_add_text(auth, "serveraddress", address);
	add_in_url_base64(out, auth);
	return 0;
}
