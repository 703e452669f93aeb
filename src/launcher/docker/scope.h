/*
 * Under Docker's cgroup driver "systemd", a container's cgroup is a unit of systemd's, called a
 * scope. At each `systemctl daemon-reload`, systemd writes that unit's limits to the cgroup again.
 * So a limit that is written straight to the cgroup holds only if systemd has been told of it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As systemd.resource-control(5) has them, with the names that they have on the bus. */
struct scope_limit {
	const char *name;
	uint64_t value;
};

/* Only root can, and not from a container that lacks systemd's socket. */
bool scope_can_be_set(void);
/* Returns 0 or a negative errno, and is safe to call from any thread. */
int scope_set_limits(const char *container_id, const struct scope_limit *limits, size_t count,
		     int64_t timeout_ms);
