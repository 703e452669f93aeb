/* Only the launcher may reach Docker, since whoever can is as good as root. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

/*
 * For the start of each daemon. If its unprivileged parts would still have the right to open
 * Docker's socket, arranges that process_drop_privileges() confines them. Fails, with advice, if
 * they cannot be confined on this host.
 */
int docker_access_restrict(const struct settings *settings, struct error *err);
