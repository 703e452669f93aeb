#include "launcher/owner.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/digest.h"
#include "base/io.h"

/* In /proc/PID/stat, counted from the field after the name. */
#define STATE_FIELD 0
#define START_TIME_FIELD 19

/* A pid is used again, but not with the same start time. */
static int name_process(long pid, char *out, size_t size)
{
	auto_free char *path = xasprintf("/proc/%ld/stat", pid);
	auto_buf struct buf text = { 0 };
	int rc = io_read_file(path, 4 * KIB, &text, NULL);
	if (rc < 0)
		return rc;
	const char *name_end = strrchr(buf_text(&text), ')');
	struct slice rest = slice_trim(slice_of(name_end ? name_end + 1 : ""));
	struct slice field;
	for (int index = 0; slice_split(&rest, ' ', &field); index++) {
		if (index == STATE_FIELD && slice_is(field, "Z"))
			return -ESRCH;
		if (index == START_TIME_FIELD) {
			snprintf(out, size, "%ld-%.*s", pid, SLICE_ARGS(field));
			return 0;
		}
	}
	return -EBADMSG;
}

int owner_identify(const char *state_dir, struct owner *out)
{
	auto_free char *resolved = realpath(state_dir, NULL);
	const char *path = resolved ? resolved : state_dir;
	snprintf(out->instance, sizeof(out->instance), "%.*s", (int)sizeof(out->instance) - 1,
		 digest_hex(slice_of(path)).text);
	return name_process(getpid(), out->launcher, sizeof(out->launcher));
}

bool owner_is_alive(const char *launcher)
{
	struct owner now;
	int rc = name_process(strtol(launcher, NULL, 10), now.launcher, sizeof(now.launcher));
	if (rc < 0)
		return rc != -ENOENT && rc != -ESRCH; /* in doubt, leave its sandboxes alone */
	return strcmp(now.launcher, launcher) == 0;
}

bool owner_left_behind(const struct owner *self, const char *prefix, const char *name)
{
	struct slice rest = slice_of(name);
	struct slice launcher;
	if (!slice_consume(&rest, prefix) || !slice_consume(&rest, self->instance) ||
	    !slice_consume(&rest, ".") || !slice_split(&rest, '.', &launcher))
		return false;
	auto_free char *text = slice_dup(launcher);
	return !owner_is_alive(text);
}
