#include "host/private_nginx.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/folder.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "host/nginx_config.h"
#include "host/port.h"
#include "host/state.h"

#define COPY_TIMEOUT_MS 60000
#define FIRST_UNPRIVILEGED_PORT 1024
/* As worker_processes in nginx/cee.conf.in. Each has a listening socket of its own. */
#define NGINX_WORKERS 2
#define LOG_NAME "failures.log"
#define OPEN_FOLDER (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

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

static int write_config(const struct settings *settings, struct error *err)
{
	auto_free char *web_dir = nginx_file(settings, "web");
	auto_free char *temp_dir = nginx_file(settings, "run");
	auto_free char *pid_file = nginx_file(settings, "run/nginx.pid");
	auto_free char *access_log = nginx_file(settings, "run/" LOG_NAME);
	const struct nginx_options options = {
		.form = NGINX_INSTANCE,
		.web_dir = web_dir,
		.access_log = access_log,
		.pid_file = pid_file,
		.temp_dir = temp_dir,
	};
	auto_buf struct buf config = { 0 };
	auto_free char *path = nginx_file(settings, "nginx.conf");
	int rc = nginx_config_render(settings, &options, &config, err);
	return rc < 0 ? rc : io_write_file(path, buf_slice(&config), 0644, err);
}

int private_nginx_prepare(const struct settings *settings, int state_fd,
			  const struct account *account, struct error *err)
{
	auto_free char *program = nginx_find(err);
	if (!program)
		return -ENOENT;
	/* The new folder is the caller's alone, so the paths below it are safe to write to. */
	int rc = folder_remove(state_fd, "nginx");
	if (rc == 0 && mkdirat(state_fd, "nginx", 0755) < 0)
		rc = -errno;
	auto_close int fd = rc < 0 ? rc : openat(state_fd, "nginx", OPEN_FOLDER);
	if (fd < 0)
		return error_set(err, fd, "cannot make %s/nginx afresh: %s",
				 settings->cee_state_dir, strerror(rc < 0 ? -rc : errno));
	auto_free char *web_dir = nginx_file(settings, "web");
	rc = state_private_dir(fd, "run", account, err);
	if (rc == 0)
		rc = copy_pages(web_dir, err);
	return rc < 0 ? rc : write_config(settings, err);
}

/*
 * Opens a low port for nginx, which is never root: a root master would open files that its workers
 * can replace, and give them all of CEE_USER's groups. The variable NGINX lists sockets to inherit.
 */
static int pass_sockets(const struct settings *settings, struct error *err)
{
	unsetenv("NGINX");
	const struct port_list ports = ports_of(settings);
	auto_buf struct buf list = { 0 };
	for (const struct port *port = ports.items; port < ports.items + ports.count; port++) {
		for (int i = 0; port->number < FIRST_UNPRIVILEGED_PORT && i < NGINX_WORKERS; i++) {
			int fd = port_listen(settings, *port, err);
			if (fd < 0)
				return fd;
			buf_printf(&list, "%d;", fd);
		}
	}
	if (!list.len)
		return 0;
	return setenv("NGINX", buf_text(&list), 1) < 0 ? error_errno(err, "cannot set NGINX") : 0;
}

int private_nginx_exec(const struct settings *settings, struct error *err)
{
	auto_free char *program = nginx_find(err);
	if (!program)
		return -ENOENT;
	process_raise_file_limit();
	int rc = pass_sockets(settings, err);
	if (rc == 0)
		rc = process_drop_privileges(settings->cee_user, err);
	if (rc < 0)
		return rc;
	/* If cee dies, ask nginx to stop: SIGKILL would leave its workers holding the port. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);

	auto_free char *temp_dir = nginx_file(settings, "run");
	auto_free char *config = nginx_file(settings, "nginx.conf");
	const char *const argv[] = { program, "-p", temp_dir, "-e", "stderr", "-c", config, NULL };
	return process_exec(argv, err);
}

void private_nginx_rotate_log(const struct settings *settings, int state_fd, pid_t pid)
{
	auto_close int nginx_fd = openat(state_fd, "nginx", OPEN_FOLDER);
	auto_close int fd = nginx_fd < 0 ? -1 : openat(nginx_fd, "run", OPEN_FOLDER);
	struct stat status;
	/* nginx writes on to the renamed file until the signal makes it open a new one. */
	if (fd >= 0 && fstatat(fd, LOG_NAME, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    status.st_size >= settings->max_log_mb * (int64_t)MIB &&
	    renameat(fd, LOG_NAME, fd, LOG_NAME ".1") == 0)
		kill(pid, SIGUSR1);
}
