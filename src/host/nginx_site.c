#include "host/nginx_site.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/process.h"
#include "config/settings_load.h"
#include "host/nginx_dump.h"
#include "host/port.h"
#include "host/private_nginx.h"

#define MARK "# cee rewrites this file unless you delete this line. Path: "
#define SYSTEM_ACCESS_LOG "/var/log/nginx/cee.access.log"
#define NGINX_TIMEOUT_MS 120000

/* One of cee's files in nginx's folder, as it was read, so that a failed change can be undone. */
struct site_file {
	char *path;
	bool exists;
	/* It starts with MARK, so cee may rewrite it. */
	bool ours;
	struct buf text;
	/* The path prefix that it was written for. */
	char *prefix;
};

static void site_file_free(struct site_file *file)
{
	free(file->path);
	free(file->prefix);
	buf_free(&file->text);
}
#define auto_file CLEANUP(site_file_free)

static struct site_file read_file(const struct nginx_site *site, enum nginx_form form)
{
	static const char *const names[] = {
		[NGINX_SITE] = "conf.d/cee.conf",
		[NGINX_SNIPPET] = "snippets/cee.conf",
		[NGINX_SNIPPET_HTTP] = "conf.d/cee-snippet.conf",
	};
	struct site_file file = { .path = xasprintf("%s/%s", site->dir, names[form]) };
	file.exists = io_read_file(file.path, MIB, &file.text, NULL) != -ENOENT;
	struct slice rest = buf_slice(&file.text);
	struct slice prefix = { 0 };
	file.ours = slice_consume(&rest, MARK) && slice_split(&rest, '\n', &prefix);
	file.prefix = slice_dup(prefix);
	return file;
}

static void restore_file(const struct site_file *file)
{
	if (file->ours)
		io_write_file(file->path, buf_slice(&file->text), 0644, NULL);
	else if (!file->exists)
		unlink(file->path);
}

int nginx_site_render(const struct nginx_site *site, enum nginx_form form, const char *prefix,
		      struct buf *out, struct error *err)
{
	const struct settings *settings = site->settings;
	int rc = form == NGINX_SITE ? settings_check_listen(settings, err) : 0;
	if (rc < 0)
		return rc;
	if (form == NGINX_SNIPPET && !settings->api_keys.count && !settings->require_api_key &&
	    !settings->allow_open_access)
		return error_set(err, EPERM,
				 "whoever reaches that site could run programs: set API_KEYS or "
				 "REQUIRE_API_KEY=true, or else ALLOW_OPEN_ACCESS=true");
	auto_free char *web_dir = paths_data("web/dist");
	const struct nginx_options options = {
		.form = form,
		.web_dir = web_dir,
		.access_log = strcmp(site->dir, NGINX_SYSTEM_DIR) == 0 ? SYSTEM_ACCESS_LOG : NULL,
		.prefix = prefix,
	};
	buf_printf(out, MARK "%s\n", prefix ? prefix : "/");
	return nginx_config_render(settings, &options, out, err);
}

enum site_state nginx_site_state(const struct nginx_site *site, enum nginx_form form)
{
	auto_file struct site_file file = read_file(site, form);
	if (!file.ours)
		return file.exists ? SITE_OPERATORS : SITE_ABSENT;
	auto_buf struct buf wanted = { 0 };
	bool current = nginx_site_render(site, form, file.prefix, &wanted, NULL) == 0 &&
		       slice_equal(buf_slice(&wanted), buf_slice(&file.text));
	return current ? SITE_CURRENT : SITE_STALE;
}

static int write_file(const struct nginx_site *site, const struct site_file *file,
		      enum nginx_form form, const char *prefix, struct error *err)
{
	if (file->exists && !file->ours)
		return error_set(err, EEXIST, "%s is not cee's to overwrite; move it away first",
				 file->path);
	auto_buf struct buf text = { 0 };
	auto_free char *path = xstrdup(file->path);
	int rc = nginx_site_render(site, form, prefix, &text, err);
	if (rc == 0)
		rc = io_make_dirs(dirname(path), 0755, err);
	return rc < 0 ? rc : io_write_file(file->path, buf_slice(&text), 0644, err);
}

static int run_nginx(const struct nginx_site *site, const char *option, const char *value,
		     struct buf *output, struct error *err)
{
	auto_free char *program = nginx_find(err);
	if (!program)
		return -ENOENT;
	auto_free char *config = xasprintf("%s/nginx.conf", site->dir);
	const char *const argv[] = {
		program, "-q", "-e", "stderr", "-c", config, option, value, NULL,
	};
	int rc = process_run(argv, output, NGINX_TIMEOUT_MS, err);
	return rc > 0 ? error_set(err, EINVAL, "%.*s", SLICE_ARGS(slice_trim(buf_slice(output))))
		      : rc;
}

int nginx_site_test(const struct nginx_site *site, struct buf *dump, struct error *err)
{
	auto_buf struct buf unwanted = { 0 };
	return run_nginx(site, "-T", NULL, dump ? dump : &unwanted, err);
}

static void reload(const struct nginx_site *site)
{
	auto_buf struct buf output = { 0 };
	if (run_nginx(site, "-s", "reload", &output, NULL) < 0)
		puts("nginx is not running; the change holds once it starts.");
}

/* A second server on a port takes requests from the first, or keeps nginx from starting. */
static int check_ports(const struct nginx_site *site, const struct site_file *file,
		       struct slice dump, struct error *err)
{
	const struct port_list ports = ports_of(site->settings);
	int rc = 0;
	for (size_t i = 0; i < ports.count && rc == 0; i++) {
		struct port port = ports.items[i];
		if (nginx_listens_on(dump, port.number, file->path))
			return error_set(err, EADDRINUSE,
					 "%s: another site of nginx listens on port %d; choose "
					 "another, or mount cee in that site with --prefix",
					 port.setting, port.number);
		if (!nginx_listens_on(buf_slice(&file->text), port.number, NULL))
			rc = port_check(site->settings, port, err);
	}
	return rc;
}

/* The first line "listen ...;" of a site. */
static struct slice listen_line(const struct site_file *file)
{
	const char *start = strstr(buf_text(&file->text), "\tlisten ");
	return start ? (struct slice){ start, strcspn(start, "\n") } : SLICE("");
}

static void warn_if_restart_needed(const struct nginx_site *site, const struct site_file *before)
{
	auto_file struct site_file after = read_file(site, NGINX_SITE);
	if (nginx_listens_on(buf_slice(&before->text), site->settings->port, NULL) &&
	    !slice_equal(listen_line(before), listen_line(&after)))
		puts("A reload cannot move a port to another address: run `systemctl restart "
		     "nginx`.");
}

static int check_included(const struct nginx_site *site, const struct site_file *file,
			  struct error *err)
{
	auto_buf struct buf dump = { 0 };
	int rc = nginx_site_test(site, &dump, err);
	if (rc < 0)
		return error_wrap(err, rc, "nginx refused cee's configuration");
	if (!strstr(buf_text(&dump), file->path))
		return error_set(err, ENOENT,
				 "nginx.conf does not take in %s: add `include %s/conf.d/*.conf;` "
				 "to its http block",
				 file->path, site->dir);
	return 0;
}

int nginx_site_install(const struct nginx_site *site, const char *prefix, struct error *err)
{
	auto_buf struct buf dump = { 0 };
	int rc = nginx_site_test(site, &dump, err);
	if (rc < 0)
		return error_wrap(err, rc,
				  "nginx's configuration fails its test without any change");

	enum nginx_form form = prefix ? NGINX_SNIPPET_HTTP : NGINX_SITE;
	auto_file struct site_file file = read_file(site, form);
	auto_file struct site_file snippet = read_file(site, NGINX_SNIPPET);
	rc = prefix ? write_file(site, &snippet, NGINX_SNIPPET, prefix, err)
		    : check_ports(site, &file, buf_slice(&dump), err);
	if (rc < 0)
		return rc;
	rc = write_file(site, &file, form, NULL, err);
	if (rc == 0)
		rc = check_included(site, &file, err);
	if (rc < 0) {
		restore_file(&file);
		restore_file(&snippet);
		return rc;
	}

	reload(site);
	if (prefix) {
		printf("Wrote %s. A server block mounts cee with:\n  include %s;\n", snippet.path,
		       snippet.path);
	} else {
		printf("Wrote %s, for %s port %d.\n", file.path, site->settings->listen_address,
		       (int)site->settings->port);
		warn_if_restart_needed(site, &file);
	}
	return 0;
}

int nginx_site_refresh(const struct nginx_site *site, struct error *err)
{
	int rc = 0;
	if (nginx_site_state(site, NGINX_SITE) == SITE_STALE)
		rc = nginx_site_install(site, NULL, err);
	auto_file struct site_file snippet = read_file(site, NGINX_SNIPPET);
	if (rc == 0 && snippet.ours &&
	    (nginx_site_state(site, NGINX_SNIPPET) != SITE_CURRENT ||
	     nginx_site_state(site, NGINX_SNIPPET_HTTP) != SITE_CURRENT))
		rc = nginx_site_install(site, snippet.prefix, err);
	return rc;
}

static int remove_file(const struct site_file *file, struct error *err)
{
	if (file->ours && unlink(file->path) < 0)
		return error_errno(err, "cannot remove %s", file->path);
	return 0;
}

int nginx_site_remove(const struct nginx_site *site, struct error *err)
{
	auto_file struct site_file server = read_file(site, NGINX_SITE);
	auto_file struct site_file snippet = read_file(site, NGINX_SNIPPET);
	auto_file struct site_file zones = read_file(site, NGINX_SNIPPET_HTTP);
	int rc = remove_file(&server, err);
	if (rc == 0)
		rc = remove_file(&snippet, err);
	/* A snippet that the operator took over still needs its zones. */
	if (rc == 0 && (snippet.ours || !snippet.exists))
		rc = remove_file(&zones, err);
	if (rc == 0 && snippet.ours && nginx_site_test(site, NULL, NULL) < 0) {
		printf("A site still includes %s, so that is left, empty.\n", snippet.path);
		auto_free char *mark = xasprintf(MARK "%s\n", snippet.prefix);
		rc = io_write_file(snippet.path, slice_of(mark), 0644, err);
	}
	if (rc == 0 && (server.ours || snippet.ours))
		reload(site);
	return rc;
}
