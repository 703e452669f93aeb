#include "store/queue/disk.h"

#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "config/disk.h"
#include "store/scripts.h"

/* A rewrite must gain a quarter of what it writes, and this much more. */
#define LEAST_GAIN_BYTES (4 * (int64_t)MIB)

int store_check_disk(struct store *store, struct error *err)
{
	auto_args struct store_args args = script_args(store);
	auto_reply redisReply *reply = NULL;
	int r = store_run(store, &script_disk, &args, &reply, err);
	if (r == 0 && reply_int(reply))
		return error_set(
			err, EDQUOT,
			"Redis's disk is nearly full (MIN_FREE_DISK_MB), so no jobs are accepted");
	return r;
}

/* `label` is a line break, the field's name and a colon. */
static int64_t info_number(const redisReply *info, const char *label)
{
	const char *found = strstr(reply_text(info), label);
	return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}

static int send_word(struct store *store, const char *command, redisReply **out)
{
	auto_args struct store_args args = { 0 };
	store_arg(&args, command);
	return store_command(store, &args, out, NULL);
}

void store_compact_if_short(struct store *store)
{
	const struct settings *settings = store_settings(store);
	struct disk_space disk = disk_space_of(settings, settings->redis_data_dir);
	int64_t ample_bytes = 2 * disk.reserve_bytes + settings->max_stored_mb * (int64_t)MIB;
	auto_reply redisReply *info = NULL;
	if (!disk.known || disk.free_bytes > ample_bytes || send_word(store, "INFO", &info) < 0)
		return;
	int64_t data_bytes = info_number(info, "\nused_memory:");
	int64_t needed_bytes = MIN(info_number(info, "\naof_base_size:"), data_bytes);
	bool is_short = disk.free_bytes - data_bytes < 2 * disk.reserve_bytes;
	bool fits = disk.free_bytes - data_bytes > LEAST_GAIN_BYTES;
	bool gains =
		info_number(info, "\naof_current_size:") > needed_bytes / 4 * 5 + LEAST_GAIN_BYTES;
	if (is_short && fits && gains && !info_number(info, "\naof_rewrite_in_progress:") &&
	    send_word(store, "BGREWRITEAOF", NULL) == 0)
		log_info("Redis's disk is short, so its append-only file is rewritten");
}
