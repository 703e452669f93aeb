#include "launcher/docker/scope.h"

#include <systemd/sd-bus.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cleanup.h"

/* What systemctl uses as root. It works on a host that runs no D-Bus daemon. */
#define SYSTEMD_SOCKET "/run/systemd/private"

bool scope_can_be_set(void)
{
	return geteuid() == 0 && access(SYSTEMD_SOCKET, W_OK) == 0;
}

static int connect_to_systemd(sd_bus **bus)
{
	int rc = sd_bus_new(bus);
	if (rc >= 0)
		rc = sd_bus_set_address(*bus, "unix:path=" SYSTEMD_SOCKET);
	return rc < 0 ? rc : sd_bus_start(*bus);
}

static int add_arguments(sd_bus_message *call, const char *container_id,
			 const struct scope_limit *limits, size_t count)
{
	auto_free char *unit = xasprintf("docker-%s.scope", container_id);
	const int until_reboot = 1;
	int rc = sd_bus_message_append(call, "sb", unit, until_reboot);
	if (rc >= 0)
		rc = sd_bus_message_open_container(call, 'a', "(sv)");
	for (size_t i = 0; rc >= 0 && i < count; i++)
		rc = sd_bus_message_append(call, "(sv)", limits[i].name, "t", limits[i].value);
	return rc < 0 ? rc : sd_bus_message_close_container(call);
}

int scope_set_limits(const char *container_id, const struct scope_limit *limits, size_t count,
		     int64_t timeout_ms)
{
	CLEANUP(sd_bus_close_unrefp) sd_bus *bus = NULL;
	CLEANUP(sd_bus_message_unrefp) sd_bus_message *call = NULL;
	int rc = connect_to_systemd(&bus);
	if (rc >= 0)
		rc = sd_bus_message_new_method_call(
			bus, &call, "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
			"org.freedesktop.systemd1.Manager", "SetUnitProperties");
	if (rc >= 0)
		rc = add_arguments(call, container_id, limits, count);
	if (rc >= 0)
		rc = sd_bus_call(bus, call, (uint64_t)timeout_ms * 1000, NULL, NULL);
	return rc < 0 ? rc : 0;
}
