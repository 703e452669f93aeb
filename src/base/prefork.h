/* A master that forks children, replaces any that dies, and stops them in order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* A child that exits with this (EX_CONFIG) is not replaced: the master stops and returns it. */
#define PREFORK_EXIT_FATAL 78

struct prefork_group {
	/* The log component, and the process name after "cee-". */
	const char *name;
	/* The number of children, which may be 0. */
	size_t count;
	/* Runs in the child, and returns its exit code. It may exec. */
	int (*run)(void *context, size_t index);
	void *context;
	/* Groups stop in rising order of this, each once all those below it have ended. */
	int stop_stage;
	/* The signal that tells a child to stop; SIGTERM if 0. */
	int stop_signal;
	/* SIGKILL follows after this long; 10 s if 0. */
	int64_t stop_grace_ms;
	/* Optional, in the master: after each fork, and after each child is reaped. */
	void (*started)(void *context, size_t index, pid_t pid);
	void (*ended)(void *context, size_t index, pid_t pid);
	/* Optional, in the master: at least once a second for each child that runs. */
	void (*tend)(void *context, size_t index, pid_t pid);
};

/*
 * Runs until SIGTERM or SIGINT, and returns the exit code. SIGHUP replaces the children of stage 0,
 * each as soon as it has stopped. Tells systemd of readiness and stopping, and feeds its watchdog.
 *
 * Children ignore SIGINT, SIGHUP and SIGPIPE, so on Ctrl-C it is the master that stops them, in
 * order. They are killed if the master dies, and inherit its descriptors.
 */
int prefork_run(const struct prefork_group *groups, size_t count);

/* In a child: whether SIGTERM has come. It interrupts blocking calls with EINTR. */
bool prefork_stopping(void);
/* In a child: a descriptor for poll() that is readable once SIGTERM has come. Do not read it. */
int prefork_stop_fd(void);
/* In a child: reinstalls the SIGTERM handler if a library replaced it. `restart` is SA_RESTART. */
void prefork_catch_stop(bool restart);
/* fork(). The child is killed if its parent dies, and has a prefork_stop_fd() of its own. */
pid_t prefork_fork(void);
/* In a child: sleeps, and returns false at once on a stop. */
bool prefork_sleep_ms(int64_t ms);
