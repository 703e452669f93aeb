/* The private nginx of `cee serve`. All of its files are in CEE_STATE_DIR/nginx. */
#pragma once

#include "base/error.h"
#include "base/process.h"
#include "config/settings.h"

/* The path of nginx, which the caller frees; NULL, with advice in `err`, if it is missing. */
char *nginx_find(struct error *err);

/* Writes its configuration and its copy of the pages afresh. */
int private_nginx_prepare(const struct settings *settings, int state_fd,
			  const struct account *account, struct error *err);

/* Gives up root and becomes nginx. Returns only on failure. */
int private_nginx_exec(const struct settings *settings, struct error *err);

/* Rotates the log of failed requests if it has reached MAX_LOG_MB. `pid` is nginx's master. */
void private_nginx_rotate_log(const struct settings *settings, int state_fd, pid_t pid);
