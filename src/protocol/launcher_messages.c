#include "protocol/launcher_messages.h"

#include <string.h>
#include <sys/param.h>

/* The supervisor, the kernel's structures for the sandbox, and up to SMALL_HELD_BYTES of files. */
#define OVERHEAD_BYTES (4 * MIB)
#define SMALL_HELD_BYTES MIB
/* The overhead covers the page tables for this much memory. More gets twice what they need. */
#define SMALL_MEMORY_MB 512
#define PAGE_TABLE_BYTES_PER_MB (4 * KIB)

uint64_t sandbox_max_held_bytes(const struct settings *settings, const struct language *language)
{
	return 2 * (uint64_t)language->tmpfs_mb * MIB + (uint64_t)settings->max_request_bytes;
}

uint64_t sandbox_memory_bytes(uint64_t memory_mb, uint64_t held_bytes)
{
	uint64_t page_table_bytes =
		(memory_mb - MIN(memory_mb, SMALL_MEMORY_MB)) * PAGE_TABLE_BYTES_PER_MB;
	/*
	 * Small files are left out, so that most jobs get the limit that a warm sandbox has
	 * already.
	 */
	return memory_mb * MIB + OVERHEAD_BYTES + page_table_bytes +
	       (held_bytes > SMALL_HELD_BYTES ? held_bytes : 0);
}

static int check_limits(const struct launcher_request *request, const struct settings *settings,
			const struct languages *languages, struct checked_request *out,
			struct error *err)
{
	struct slice id = { request->language,
			    strnlen(request->language, sizeof(request->language)) };
	const struct language *language = languages_find(languages, id);
	if (!language)
		return error_set(err, EPERM, "the language is not configured");
	int64_t max_mb =
		MAX(MAX(language->memory_mb, language->max_memory_mb), language->compile_memory_mb);
	if (request->memory_mb == 0 || request->memory_mb > max_mb ||
	    request->job_memory_mb > max_mb ||
	    request->held_bytes > sandbox_max_held_bytes(settings, language))
		return error_set(err, EPERM, "the memory limit is outside what %s allows",
				 language->id);
	out->language = (size_t)(language - languages->items);
	out->memory_bytes = sandbox_memory_bytes(request->memory_mb, request->held_bytes);
	out->job_memory_bytes = sandbox_memory_bytes(
		MAX(request->memory_mb, request->job_memory_mb), request->held_bytes);
	out->pids = request->processes && request->processes < settings->docker_pids_limit
			    ? (uint64_t)request->processes + 1
			    : 0;
	if (request->slot && settings->slot_core_count)
		out->core = settings->slot_core_numbers[(request->slot - 1) %
							settings->slot_core_count];
	return 0;
}

int launcher_request_check(struct slice packet, const struct settings *settings,
			   const struct languages *languages, struct checked_request *out,
			   struct error *err)
{
	struct launcher_request request;
	if (packet.len != sizeof(request))
		return error_set(err, EPERM, "the request has the wrong length");
	memcpy(&request, packet.data, sizeof(request));
	if (request.verb < LAUNCHER_STATUS || request.verb >= LAUNCHER_VERB_END)
		return error_set(err, EPERM, "there is no request %u", request.verb);

	*out = (struct checked_request){ .verb = request.verb, .core = -1 };
	if (request.verb != LAUNCHER_ACQUIRE && request.verb != LAUNCHER_SET_LIMITS)
		return 0;
	return check_limits(&request, settings, languages, out, err);
}
