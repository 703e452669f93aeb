#include "host/nginx_config.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

#include "base/alloc.h"
#include "base/embed.h"

EMBED(template_text, "nginx/cee.conf.in");

/* For each of two workers: 11,000 parked streams in all. Even unused, each takes 400 bytes. */
#define MAX_CONNECTIONS 12288

/* What the template can ask for. */
struct scope {
	struct strv names;
	struct strv values;
	struct strv conditions;
};

static void scope_free(struct scope *scope)
{
	strv_free(&scope->names);
	strv_free(&scope->values);
	strv_free(&scope->conditions);
}

/* Takes ownership of `value`. */
static void define(struct scope *scope, const char *name, char *value)
{
	strv_add(&scope->names, name);
	strv_push(&scope->values, value);
}

static void define_text(struct scope *scope, const char *name, const char *value)
{
	define(scope, name, xstrdup(value ? value : ""));
}

static void define_number(struct scope *scope, const char *name, int64_t value)
{
	define(scope, name, xasprintf("%" PRId64, value));
}

static void define_condition(struct scope *scope, const char *name, bool holds)
{
	if (holds)
		strv_add(&scope->conditions, name);
}

static int substitute(const struct scope *scope, struct slice line, struct buf *out,
		      struct error *err)
{
	struct slice piece;
	for (bool is_name = false; slice_split(&line, '@', &piece); is_name = !is_name) {
		if (!is_name) {
			buf_add_slice(out, piece);
			continue;
		}
		size_t i = 0;
		while (i < scope->names.count && !slice_is(piece, scope->names.items[i]))
			i++;
		if (i == scope->names.count)
			return error_set(err, EINVAL, "the nginx template has no value for %.*s",
					 SLICE_ARGS(piece));
		buf_add_text(out, scope->values.items[i]);
	}
	buf_add_byte(out, '\n');
	return 0;
}

static bool holds(const struct scope *scope, struct slice condition)
{
	auto_free char *name = slice_dup(condition);
	return strv_contains(&scope->conditions, name);
}

static int expand(const struct scope *scope, struct buf *out, struct error *err)
{
	struct slice rest = template_text();
	struct slice line;
	size_t skipped_depth = 0;
	while (slice_split(&rest, '\n', &line)) {
		if (slice_consume(&line, "#if ")) {
			if (skipped_depth || !holds(scope, line))
				skipped_depth++;
		} else if (slice_is(line, "#end")) {
			if (skipped_depth)
				skipped_depth--;
		} else if (!skipped_depth && !slice_starts_with(line, "##")) {
			int r = substitute(scope, line, out, err);
			if (r < 0)
				return r;
		}
	}
	return 0;
}

/* Within double quotes nginx still reads escapes and variables, and has no way to write a $. */
static int check_quotable(const char *what, const char *value, struct error *err)
{
	for (const char *at = value; at && *at; at++)
		if ((unsigned char)*at < ' ' || strchr("\"\\$", *at))
			return error_set(err, EINVAL,
					 "%s holds a quote, a backslash, a $ or a control "
					 "character, which nginx cannot take",
					 what);
	return 0;
}

/* For a value that stands without quotes. */
static int check_word(const char *what, const char *value, const char *marks, struct error *err)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
	for (const char *at = value; at && *at; at++)
		if (!strchr(plain, *at) && !strchr(marks, *at))
			return error_set(err, EINVAL, "%s may hold only letters, digits and \"%s\"",
					 what, marks);
	return 0;
}

static int check_values(const struct settings *settings, const struct nginx_options *options,
			struct error *err)
{
	const char *const quoted[][2] = {
		{ "CEE_RUN_DIR", settings->cee_run_dir },
		{ "the pages' folder", options->web_dir },
		{ "the access log's path", options->access_log },
		{ "the pid file's path", options->pid_file },
		{ "nginx's temporary folder", options->temp_dir },
	};
	int r = check_word("the path prefix", options->prefix, "/-_.~", err);
	if (r == 0)
		r = check_word("nginx's user", options->user, " -_.", err);
	for (size_t i = 0; r == 0 && i < ARRAY_SIZE(quoted); i++)
		r = check_quotable(quoted[i][0], quoted[i][1], err);
	for (size_t i = 0; r == 0 && i < settings->trusted_proxies.count; i++)
		r = check_word("TRUSTED_PROXIES", settings->trusted_proxies.items[i], ".:/", err);
	for (size_t i = 0; r == 0 && i < settings->cors_allowed_origins.count; i++)
		r = check_word("CORS_ALLOWED_ORIGINS", settings->cors_allowed_origins.items[i],
			       "*.:/-_[]", err);
	return r;
}

/* "cee", "/cee" and "/cee/" all give "/cee"; the root gives "". */
static char *plain_prefix(const char *prefix)
{
	auto_buf struct buf out = { 0 };
	struct slice rest = slice_of(prefix);
	struct slice part;
	while (slice_split(&rest, '/', &part))
		if (part.len)
			buf_printf(&out, "/%.*s", SLICE_ARGS(part));
	return buf_take(&out);
}

static char *listen_text(const struct settings *settings)
{
	const char *address = settings->listen_address;
	if (!strchr(address, ':'))
		return xasprintf("%s:%" PRId64, address, settings->port);
	return xasprintf("[%s]:%" PRId64 "%s", address, settings->port,
			 strcmp(address, "::") == 0 ? " ipv6only=off" : "");
}

/* The rows of the map that lets an allowed origin read nginx's own errors. */
static char *origin_rows(const struct strv *origins)
{
	if (strv_contains(origins, "*"))
		return xstrdup("\tdefault $http_origin;\n");
	auto_buf struct buf out = { 0 };
	buf_add_text(&out, "\tdefault \"\";\n");
	/* Patterns, since a plain key must fit a hash bucket whose size is the host's to set. */
	for (size_t i = 0; i < origins->count; i++) {
		struct slice origin = slice_of(origins->items[i]);
		if (slice_ends_with(origin, "/"))
			origin.len--;
		buf_printf(&out, "\t\"~*^\\Q%.*s\\E$\" $http_origin;\n", SLICE_ARGS(origin));
	}
	return buf_take(&out);
}

static char *proxy_rows(const struct strv *proxies)
{
	auto_buf struct buf out = { 0 };
	for (size_t i = 0; i < proxies->count; i++)
		buf_printf(&out, "\tset_real_ip_from %s;\n", proxies->items[i]);
	return buf_take(&out);
}

static char *access_log_text(const struct nginx_options *options, const char *name)
{
	if (!options->access_log)
		return xstrdup("off");
	if (options->form == NGINX_INSTANCE)
		return xasprintf("\"%s\" %s if=$%s_failed", options->access_log, name, name);
	return xasprintf("\"%s\" %s", options->access_log, name);
}

static void define_instance(struct scope *scope, const struct nginx_options *options)
{
	/* Beside its two connections, a request may hold a temporary file. */
	int64_t descriptors = (int64_t)MAX_CONNECTIONS * 2;
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_max < (rlim_t)descriptors)
		descriptors = (int64_t)limit.rlim_max;
	define_number(scope, "DESCRIPTORS", descriptors);
	define_number(scope, "CONNECTIONS",
		      descriptors < MAX_CONNECTIONS ? descriptors : MAX_CONNECTIONS);
	define_text(scope, "PID_FILE", options->pid_file);
	define_text(scope, "TEMP_DIR", options->temp_dir);
	define_text(scope, "USER", options->user);
	define_condition(scope, "user", options->user);
}

static void define_form(struct scope *scope, const struct nginx_options *options)
{
	enum nginx_form form = options->form;
	bool server = form == NGINX_INSTANCE || form == NGINX_SITE;
	define_condition(scope, "instance", form == NGINX_INSTANCE);
	define_condition(scope, "server", server);
	define_condition(scope, "snippet", form == NGINX_SNIPPET);
	define_condition(scope, "http", form != NGINX_SNIPPET);
	define_condition(scope, "locations", form != NGINX_SNIPPET_HTTP);

	/* The site and the snippet can share one nginx, so their zones and maps differ in name. */
	const char *name = server ? "cee" : "cee_snippet";
	define_text(scope, "NAME", name);
	define(scope, "ACCESS_LOG", access_log_text(options, name));
	define_text(scope, "WEB_DIR", options->web_dir);
	/* Otherwise one worker takes most of the connections, and runs out. */
	define_text(scope, "REUSEPORT", form == NGINX_INSTANCE ? " reuseport" : "");

	char *prefix = plain_prefix(server ? NULL : options->prefix);
	define_condition(scope, "prefix", *prefix);
	define(scope, "PREFIX", prefix);
}

static void define_settings(struct scope *scope, const struct settings *settings)
{
	define(scope, "LISTEN", listen_text(settings));
	define_text(scope, "RUN_DIR", settings->cee_run_dir);
	define_number(scope, "MAX_REQUEST_BYTES", settings->max_request_bytes);
	define_number(scope, "WAIT_SECONDS", settings->wait_timeout_ms / 1000 + 10);
	define(scope, "ORIGINS", origin_rows(&settings->cors_allowed_origins));
	define(scope, "PROXIES", proxy_rows(&settings->trusted_proxies));
	define_condition(scope, "proxies", settings->trusted_proxies.count);
	define_number(scope, "FLOOD_RPS", settings->flood_limit_rps);
	define_number(scope, "FLOOD_BURST", settings->flood_limit_rps * 2);
	define_condition(scope, "flood_rate", settings->flood_limit_rps);
	define_number(scope, "FLOOD_CONNECTIONS", settings->flood_limit_connections);
	define_condition(scope, "flood_connections", settings->flood_limit_connections);
	define_text(scope, "HOME", settings->playground_enabled ? "playground" : "dashboard");
	define_condition(scope, "playground", settings->playground_enabled);
}

int nginx_config_render(const struct settings *settings, const struct nginx_options *options,
			struct buf *out, struct error *err)
{
	int r = check_values(settings, options, err);
	if (r < 0)
		return r;
	CLEANUP(scope_free) struct scope scope = { 0 };
	define_instance(&scope, options);
	define_form(&scope, options);
	define_settings(&scope, settings);
	return expand(&scope, out, err);
}
