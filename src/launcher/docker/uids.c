#include "launcher/docker/uids.h"

#include <pwd.h>
#include <string.h>
#include <sys/random.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "launcher/native/jail_plan.h"

/* These follow the native backend's, far above the ids that accounts get. */
#define HIGH_COUNT 65536
/* A user namespace usually has only the ids below 65536. Few images have accounts among these. */
#define LOW_FIRST 40000
#define LOW_COUNT 20000

bool docker_remaps_uids(const cJSON *info)
{
	const cJSON *options = json_get(info, "SecurityOptions");
	const cJSON *option;
	cJSON_ArrayForEach(option, options) {
		struct slice text = slice_of(cJSON_GetStringValue(option));
		if (slice_starts_with(text, "name=userns") ||
		    slice_starts_with(text, "name=rootless"))
			return true;
	}
	return false;
}

/* The host may itself be a container with few ids. A line of the map is "FIRST OUTSIDE COUNT". */
static bool host_has_uids(uint64_t first, uint64_t count)
{
	auto_buf struct buf map = { 0 };
	if (io_read_file("/proc/self/uid_map", 64 * KIB, &map, NULL) < 0)
		return true; /* a kernel without user namespaces */
	for (char *at = map.data; at;) {
		uint64_t mapped_first = strtoull(at, &at, 10);
		(void)strtoull(at, &at, 10);
		uint64_t mapped_count = strtoull(at, &at, 10);
		if (mapped_count == 0)
			break;
		if (mapped_first <= first && first + count <= mapped_first + mapped_count)
			return true;
	}
	return false;
}

uid_t docker_draw_uid(const struct settings *settings, bool remapped)
{
	uint32_t number;
	if (getrandom(&number, sizeof(number), GRND_NONBLOCK) != sizeof(number))
		number = (uint32_t)clock_ns();
	uid_t high_first = (uid_t)settings->native_uid_base + JAIL_UID_RANGE;
	if (remapped || !host_has_uids(high_first, HIGH_COUNT))
		return LOW_FIRST + number % LOW_COUNT;
	return high_first + number % HIGH_COUNT;
}

bool docker_uid_is_reserved(const struct settings *settings, uid_t uid)
{
	if (uid >= settings->native_uid_base && uid - settings->native_uid_base < JAIL_UID_RANGE)
		return true;
	struct passwd entry, *found = NULL;
	char text[16 * KIB];
	return getpwuid_r(uid, &entry, text, sizeof(text), &found) == ERANGE || found;
}

int docker_host_uid_of(pid_t pid, uid_t *out)
{
	auto_free char *path = xasprintf("/proc/%d/status", (int)pid);
	auto_buf struct buf status = { 0 };
	int rc = io_read_file(path, 64 * KIB, &status, NULL);
	if (rc < 0)
		return rc;
	const char *line = strstr(buf_text(&status), "\nUid:");
	if (!line)
		return -EBADMSG;
	*out = (uid_t)strtoul(line + strlen("\nUid:"), NULL, 10);
	return 0;
}
