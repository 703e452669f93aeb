#include "host/nginx_config.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

#include "base/alloc.h"
#include "base/embed.h"
#include "host/nginx_errors.h"
#include "http/front_end.h"

EMBED(template_text, "nginx/cee.conf.in");

/*
 * Connections for each of nginx's two workers. A waiting client uses two, its own and one to the
 * API, so this allows some 11,000 in all. nginx takes 400 bytes for each, used or not.
 */
#define MAX_CONNECTIONS 12288

/* The text for each @NAME@ in the template, and the conditions of "#if NAME" that are true. */
struct template_values {
	struct strv names;
	struct strv texts;
	struct strv conditions;
};

static void template_values_free(struct template_values *values)
{
	strv_free(&values->names);
	strv_free(&values->texts);
	strv_free(&values->conditions);
}

/* Takes ownership of `value`. */
static void define(struct template_values *values, const char *name, char *value)
{
	strv_add(&values->names, name);
	strv_push(&values->texts, value);
}

static void define_text(struct template_values *values, const char *name, const char *value)
{
	define(values, name, xstrdup(value ? value : ""));
}

static void define_number(struct template_values *values, const char *name, int64_t value)
{
	define(values, name, xasprintf("%" PRId64, value));
}

static void define_condition(struct template_values *values, const char *name, bool holds)
{
	if (holds)
		strv_add(&values->conditions, name);
}

static int substitute(const struct template_values *values, struct slice line, struct buf *out,
		      struct error *err)
{
	struct slice piece;
	for (bool is_name = false; slice_split(&line, '@', &piece); is_name = !is_name) {
		if (!is_name) {
			buf_add_slice(out, piece);
			continue;
		}
		size_t i = 0;
		while (i < values->names.count && !slice_is(piece, values->names.items[i]))
			i++;
		if (i == values->names.count)
			return error_set(err, EINVAL, "the nginx template has no value for %.*s",
					 SLICE_ARGS(piece));
		buf_add_text(out, values->texts.items[i]);
	}
	buf_add_byte(out, '\n');
	return 0;
}

static bool condition_holds(const struct template_values *values, struct slice condition)
{
	auto_free char *name = slice_dup(condition);
	return strv_contains(&values->conditions, name);
}

static int expand_line(const struct template_values *values, const struct nginx_errors *errors,
		       struct slice line, struct buf *out, struct error *err)
{
	if (!slice_consume(&line, "#answer "))
		return substitute(values, line, out, err);
	auto_buf struct buf error = { 0 };
	int r = substitute(values, line, &error, err);
	return r < 0 ? r : nginx_errors_print(errors, buf_slice(&error), out, err);
}

static int expand(const struct template_values *values, const struct nginx_errors *errors,
		  struct buf *out, struct error *err)
{
	struct slice rest = template_text();
	struct slice line;
	size_t skipped_depth = 0;
	while (slice_split(&rest, '\n', &line)) {
		if (slice_consume(&line, "#if ")) {
			if (skipped_depth || !condition_holds(values, line))
				skipped_depth++;
		} else if (slice_is(line, "#end")) {
			if (skipped_depth)
				skipped_depth--;
		} else if (!skipped_depth && !slice_starts_with(line, "##")) {
			int r = expand_line(values, errors, line, out, err);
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

/* Checks a value that the template writes without quotes: letters, digits and `marks` only. */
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
static char *normalise_prefix(const char *prefix)
{
	auto_buf struct buf out = { 0 };
	struct slice rest = slice_of(prefix);
	struct slice component;
	while (slice_split(&rest, '/', &component))
		if (component.len)
			buf_printf(&out, "/%.*s", SLICE_ARGS(component));
	return buf_take(&out);
}

static char *listen_text(const struct settings *settings, int64_t port)
{
	const char *address = settings->listen_address;
	if (!strchr(address, ':'))
		return xasprintf("%s:%" PRId64, address, port);
	return xasprintf("[%s]:%" PRId64 "%s", address, port,
			 strcmp(address, "::") == 0 ? " ipv6only=off" : "");
}

/* The rows of the map that lets an allowed origin read nginx's own errors. */
static char *origin_rows(const struct strv *origins)
{
	if (strv_contains(origins, "*"))
		return xstrdup("\tdefault $http_origin;\n");
	auto_buf struct buf out = { 0 };
	buf_add_text(&out, "\tdefault \"\";\n");
	/* Regular expressions, because plain keys must fit the host's map_hash_bucket_size. */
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

static void define_instance(struct template_values *values, const struct nginx_options *options)
{
	/* Beside its two connections, a request may hold a temporary file. */
	int64_t descriptors = (int64_t)MAX_CONNECTIONS * 2;
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_max < (rlim_t)descriptors)
		descriptors = (int64_t)limit.rlim_max;
	define_number(values, "DESCRIPTORS", descriptors);
	define_number(values, "CONNECTIONS",
		      descriptors < MAX_CONNECTIONS ? descriptors : MAX_CONNECTIONS);
	define_text(values, "PID_FILE", options->pid_file);
	define_text(values, "TEMP_DIR", options->temp_dir);
}

static bool is_server(enum nginx_form form)
{
	return form == NGINX_INSTANCE || form == NGINX_SITE;
}

static void define_form(struct template_values *values, const struct nginx_options *options,
			const char *prefix)
{
	enum nginx_form form = options->form;
	bool server = is_server(form);
	define_condition(values, "instance", form == NGINX_INSTANCE);
	define_condition(values, "server", server);
	define_condition(values, "snippet", form == NGINX_SNIPPET);
	define_condition(values, "http", form != NGINX_SNIPPET);
	define_condition(values, "locations", form != NGINX_SNIPPET_HTTP);

	/* The site and the snippet can share one nginx, so their zones and maps differ in name. */
	const char *name = server ? "cee" : "cee_snippet";
	define_text(values, "NAME", name);
	define(values, "ACCESS_LOG", access_log_text(options, name));
	define_text(values, "WEB_DIR", options->web_dir);
	/* Without reuseport, one nginx worker accepts most connections and reaches its limit. */
	define_text(values, "REUSEPORT", form == NGINX_INSTANCE ? " reuseport" : "");

	define_condition(values, "prefix", *prefix);
	define_text(values, "PREFIX", prefix);
}

static void define_settings(struct template_values *values, const struct settings *settings)
{
	define(values, "LISTEN", listen_text(settings, settings->port));
	define(values, "JUDGE0_LISTEN", listen_text(settings, settings->judge0_port));
	define_number(values, "JUDGE0_PORT", settings->judge0_port);
	define_condition(values, "judge0_port", settings->judge0_port);
	define_text(values, "RUN_DIR", settings->cee_run_dir);
	define_number(values, "MAX_REQUEST_BYTES", settings->max_request_bytes);
	define_number(values, "MAX_BLOB_MB", settings->max_blob_mb);
	define_number(values, "WAIT_SECONDS", settings->wait_timeout_ms / 1000 + 10);
	define_number(values, "LONG_WAIT_SECONDS", longest_wait_ms(settings) / 1000 + 60);
	define(values, "ORIGINS", origin_rows(&settings->cors_allowed_origins));
	define(values, "PROXIES", proxy_rows(&settings->trusted_proxies));
	define_condition(values, "proxies", settings->trusted_proxies.count);
	define_number(values, "FLOOD_RPS", settings->flood_limit_rps);
	define_number(values, "FLOOD_BURST", settings->flood_limit_rps * 2);
	define_condition(values, "flood_rate", settings->flood_limit_rps);
	define_number(values, "FLOOD_CONNECTIONS", settings->flood_limit_connections);
	define_condition(values, "flood_connections", settings->flood_limit_connections);
	define_text(values, "HOME", settings->playground_enabled ? "playground" : "dashboard");
	define_condition(values, "playground", settings->playground_enabled);
}

int nginx_config_render(const struct settings *settings, const struct nginx_options *options,
			struct buf *out, struct error *err)
{
	int r = check_values(settings, options, err);
	if (r < 0)
		return r;
	CLEANUP(template_values_free) struct template_values values = { 0 };
	define_instance(&values, options);
	bool server = is_server(options->form);
	auto_free char *prefix = normalise_prefix(server ? NULL : options->prefix);
	define_form(&values, options, prefix);
	define_settings(&values, settings);
	const struct nginx_errors errors = {
		.settings = settings,
		.prefix = prefix,
		.origin_variable = server ? "$cee_origin" : "$cee_snippet_origin",
		.judge0_port = server ? settings->judge0_port : 0,
	};
	return expand(&values, &errors, out, err);
}
