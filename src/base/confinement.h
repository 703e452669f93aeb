/*
 * Keeps a process from a socket that its account may use. Without root a process cannot leave a
 * group, so it leaves the host's files instead.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/* All paths are absolute. One that does not exist is passed over. */
struct confinement {
	/* The files and folders that stay in view. */
	struct strv readable;
	struct strv writable;
	char *hidden_socket;
};

/*
 * Confines this process and its descendants for good. It must have one thread, no-new-privileges,
 * and no descriptor of a folder. After a failure it is half confined, and must end.
 */
int confinement_enter(const struct confinement *plan, struct error *err);
