#include "host/private_nginx.h"

#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "host/nginx_config.h"
#include "host/state.h"

#define COPY_TIMEOUT_MS 60000
#define FIRST_UNPRIVILEGED_PORT 1024

char *nginx_find(struct error *err)
{
	char *path = process_find("nginx");
	if (!path)
		error_format(err, "there is no nginx on PATH: install it");
	return path;
}

static char *nginx_file(const struct settings *settings, const char *name)
{
	return xasprintf("%s/nginx/%s", settings->cee_state_dir, name);
}

/* nginx's master stays root only if it must bind a low port. Its workers are never root. */
static bool master_is_root(const struct settings *settings)
{
	return geteuid() == 0 && settings->port < FIRST_UNPRIVILEGED_PORT;
}

/* nginx serves a copy of the web pages, since its user may be unable to read the checkout. */
static int copy_pages(const char *to, struct error *err)
{
	auto_free char *from = paths_data("web/dist");
	if (access(from, F_OK) < 0) {
		log_warn("the browser pages are not built: there is no %s", from);
		return 0;
	}
	const char *const argv[] = { "cp", "-RLT", "--no-preserve=mode", "--", from, to, NULL };
	auto_buf struct buf output = { 0 };
	int rc = process_run(argv, &output, COPY_TIMEOUT_MS, err);
	return rc > 0 ? error_set(err, EIO, "cannot copy the pages: %s", buf_text(&output)) : rc;
}

static int write_config(const struct settings *settings, const struct account *account,
			struct error *err)
{
	auto_free char *web_dir = nginx_file(settings, "web");
	auto_free char *temp_dir = nginx_file(settings, "run");
	auto_free char *pid_file = nginx_file(settings, "run/nginx.pid");
	auto_free char *access_log = nginx_file(settings, "run/failures.log");
	const struct group *group = getgrgid(account->gid);
	auto_free char *user = xasprintf("%s %s", account->name, group ? group->gr_name : "");
	const struct nginx_options options = {
		.form = NGINX_INSTANCE,
		.web_dir = web_dir,
		.access_log = access_log,
		.pid_file = pid_file,
		.temp_dir = temp_dir,
		.user = master_is_root(settings) ? user : NULL,
	};
	auto_buf struct buf config = { 0 };
	auto_free char *path = nginx_file(settings, "nginx.conf");
	int rc = nginx_config_render(settings, &options, &config, err);
	return rc < 0 ? rc : io_write_file(path, buf_slice(&config), 0644, err);
}

int private_nginx_prepare(const struct settings *settings, const struct account *account,
			  struct error *err)
{
	auto_free char *program = nginx_find(err);
	if (!program)
		return -ENOENT;
	auto_free char *dir = xasprintf("%s/nginx", settings->cee_state_dir);
	auto_free char *temp_dir = nginx_file(settings, "run");
	auto_free char *web_dir = nginx_file(settings, "web");
	int rc = io_remove_tree(dir, err);
	if (rc < 0 && rc != -ENOENT)
		return rc;
	rc = io_make_dirs(temp_dir, 0755, err);
	if (rc == 0 && !master_is_root(settings))
		rc = state_private_dir(temp_dir, account, err);
	if (rc == 0)
		rc = copy_pages(web_dir, err);
	return rc < 0 ? rc : write_config(settings, account, err);
}

int private_nginx_exec(const struct settings *settings, struct error *err)
{
	auto_free char *program = nginx_find(err);
	if (!program)
		return -ENOENT;
	process_raise_file_limit();
	int rc = master_is_root(settings) ? 0 : process_drop_privileges(settings->cee_user, err);
	if (rc < 0)
		return rc;
	/* If cee dies, ask nginx to stop: SIGKILL would leave its workers holding the port. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	/* nginx would read this variable as a list of sockets to inherit. */
	unsetenv("NGINX");

	auto_free char *temp_dir = nginx_file(settings, "run");
	auto_free char *config = nginx_file(settings, "nginx.conf");
	const char *const argv[] = { program, "-p", temp_dir, "-e", "stderr", "-c", config, NULL };
	return process_exec(argv, err);
}
