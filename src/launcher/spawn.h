/*
 * Starting the program cee-launcher.
 *
 * It gets the starting process's own settings and languages, not the files, which may have been
 * edited since. The program is opened once, so after a package upgrade a launcher that is restarted
 * is still of the same build as its clients.
 */
#pragma once

#include <sys/types.h>

#include "config/language.h"

/* The descriptors that cee-launcher starts with. */
enum {
	LAUNCHER_SOCKET_FD = 3, /* the `launcher_fd` of the launcher's socket */
	LAUNCHER_LANGUAGES_FD,	/* the text of languages.json */
	LAUNCHER_REPORT_FD,	/* only with LAUNCHER_PRIVATE_OPTION */
};

/*
 * With this option the launcher keeps no warm pool, pulls nothing and logs nothing. It writes
 * LAUNCHER_READY_MARK to LAUNCHER_REPORT_FD once it is ready, or else why it is not, and exits.
 */
#define LAUNCHER_PRIVATE_OPTION "--private"
#define LAUNCHER_READY_MARK "\n"

/* Returns a descriptor of the program, for launcher_exec(). */
int launcher_program_open(struct error *err);

/*
 * Replaces this process with the launcher, and returns only on failure. `report_fd` is -1 unless
 * the launcher is to be a private one.
 */
int launcher_exec(int program_fd, const struct settings *settings,
		  const struct languages *languages, int launcher_fd, int report_fd,
		  struct error *err);

/* A launcher for one command that runs a few jobs, such as `cee verify`. */
struct launcher_private {
	pid_t pid;
	int client_fd;
};

/* Returns once it is ready, or with the reason why it is not. */
int launcher_start_private(const struct settings *settings, const struct languages *languages,
			   struct launcher_private *out, struct error *err);
/* Returns once its sandboxes are gone. */
void launcher_stop_private(struct launcher_private *launcher);
