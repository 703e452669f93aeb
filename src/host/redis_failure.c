#include "host/redis_failure.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/folder.h"
#include "base/io.h"

/* It holds "MICROSECONDS REASON", padded with spaces so that it is rewritten in place. */
#define RECORD_NAME "last-exit"
#define RECORD_BYTES 1024

static const struct {
	const char *words;
	enum redis_failure_kind kind;
} known_reasons[] = {
	{ "No space left on device", REDIS_FAILURE_DISK_FULL },
	{ "Disk quota exceeded", REDIS_FAILURE_DISK_FULL },
	{ "Short write while writing to the AOF", REDIS_FAILURE_DISK_FULL },
	{ "Bad file format reading the append only file", REDIS_FAILURE_DAMAGED_FILE },
	{ "Unexpected end of file reading the append only", REDIS_FAILURE_DAMAGED_FILE },
};

enum redis_failure_kind redis_failure_kind_of(const char *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_reasons); i++)
		if (strstr(line, known_reasons[i].words))
			return known_reasons[i].kind;
	return REDIS_FAILURE_OTHER;
}

/* `path` as one word for a shell. */
static char *shell_word(const char *path)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-";
	auto_buf struct buf word = { 0 };
	for (const char *at = path; *at; at++) {
		if (!strchr(plain, *at))
			buf_add_byte(&word, '\\');
		buf_add_byte(&word, *at);
	}
	return buf_take(&word);
}

static char *repair_steps(const struct settings *settings, const char *folder)
{
	struct account account = { .name = "cee" };
	process_account(settings->cee_user, &account, NULL);
	auto_free char *redis_tool = process_find("redis-check-aof");
	auto_free char *valkey_tool = process_find("valkey-check-aof");
	/* Since version 7, Redis has several files and a manifest that lists them. */
	auto_free char *several = xasprintf("%s/appendonlydir", settings->redis_data_dir);
	const char *file = access(several, F_OK) == 0 ? "appendonlydir/appendonly.aof.manifest"
						      : "appendonly.aof";
	return xasprintf(
		"stop cee. As the user %s, keep a copy with `cp -a %s %s.damaged`, and cut "
		"the file at the damage with `%s --fix %s/%s`. Then start cee. Zeros at "
		"the end, which a power cut leaves, hold no accepted job",
		account.name, folder, folder,
		valkey_tool && !redis_tool ? "valkey-check-aof" : "redis-check-aof", folder, file);
}

char *redis_failure_remedy(const struct settings *settings, const struct redis_failure *failure)
{
	auto_free char *folder = shell_word(settings->redis_data_dir);
	switch (redis_failure_kind_of(failure->reason)) {
	case REDIS_FAILURE_DISK_FULL:
		return xasprintf(
			"free some space on the disk of %s, but delete nothing in that "
			"folder, which holds the accepted jobs. cee serve then recovers by "
			"itself; with the packages, run `systemctl restart cee-redis`",
			folder);
	case REDIS_FAILURE_DAMAGED_FILE:
		return repair_steps(settings, folder);
	default:
		return xstrdup("mend what Redis names, then systemctl restart cee-redis, or start "
			       "cee serve");
	}
}

int redis_failure_open(const struct settings *settings)
{
	auto_close int folder_fd = open(settings->redis_data_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int fd = folder_fd < 0 ? -errno : folder_claim_file(folder_fd, RECORD_NAME, O_RDWR, 0600);
	if (fd >= 0)
		posix_fallocate(fd, 0, RECORD_BYTES);
	return fd;
}

void redis_failure_save(int fd, const struct redis_failure *failure)
{
	auto_free char *line = xasprintf("%" PRId64 " %s", failure->unix_us, failure->reason);
	auto_free char *padded = xasprintf("%-*s\n", RECORD_BYTES - 1, line);
	UNUSED ssize_t written = pwrite(fd, padded, RECORD_BYTES, 0);
}

bool redis_failure_load(const struct settings *settings, struct redis_failure *out)
{
	auto_close int folder_fd =
		open(settings->redis_data_dir, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat folder;
	if (folder_fd < 0 || fstat(folder_fd, &folder) < 0)
		return false;
	auto_close int fd = folder_open_file(folder_fd, RECORD_NAME, O_RDONLY, folder.st_uid);
	auto_buf struct buf text = { 0 };
	if (fd < 0 || io_read_all(fd, RECORD_BYTES, &text) < 0)
		return false;
	struct slice reason = slice_trim(buf_slice(&text));
	struct slice time;
	if (!slice_split(&reason, ' ', &time) ||
	    slice_to_int(time, 0, INT64_MAX, &out->unix_us) < 0)
		return false;
	snprintf(out->reason, sizeof(out->reason), "%.*s", SLICE_ARGS(reason));
	return *out->reason;
}
