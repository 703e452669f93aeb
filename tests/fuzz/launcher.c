/* A request to the launcher. Whatever passes is within the configured limits. */
#include <assert.h>

#include "fuzz.h"
#include "protocol/launcher_messages.h"

static const struct settings settings = { .max_request_bytes = MIB,
					  .docker_pids_limit = 8,
					  .worker_memory_mb = 1024 };
static struct language items[] = {
	{ .id = "c",
	  .memory_mb = 128,
	  .max_memory_mb = 256,
	  .compile_memory_mb = 512,
	  .tmpfs_mb = 64 },
	{ .id = "python",
	  .memory_mb = 64,
	  .max_memory_mb = 64,
	  .compile_memory_mb = 64,
	  .tmpfs_mb = 8 },
};
static const uint64_t max_mb[] = { 512 + 129 + 4, 64 + 17 + 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct languages languages = { items, ARRAY_SIZE(items) };
	struct slice packet = { (const char *)data, size };
	struct checked_request order;
	struct error err;
	if (launcher_request_check(packet, &settings, &languages, &order, &err) < 0)
		return 0;
	assert(order.verb >= LAUNCHER_STATUS && order.verb < LAUNCHER_VERB_END);
	assert(order.language < languages.count);
	assert(order.role < ROLE_COUNT);
	uint64_t room_mb = order.role == ROLE_CHECKER ? (uint64_t)settings.worker_memory_mb : 0;
	assert(order.memory_bytes <= (max_mb[order.language] + room_mb) * MIB);
	assert(order.scratch_bytes <= room_mb * MIB);
	return 0;
}
