#include "protocol/launcher_messages.h"

#include <string.h>
#include <sys/param.h>

/* The supervisor, the kernel's structures for the sandbox, and up to SMALL_HELD_BYTES of files. */
#define OVERHEAD_BYTES (4 * MIB)
#define SMALL_HELD_BYTES MIB

uint64_t sandbox_max_held_bytes(const struct settings *settings, const struct language *language)
{
	return 2 * (uint64_t)language->tmpfs_mb * MIB + (uint64_t)settings->max_request_bytes;
}

uint64_t sandbox_memory_bytes(uint64_t memory_mb, uint64_t held_bytes)
{
	/* Most jobs get the very limit that a warm sandbox has already. */
	return memory_mb * MIB + OVERHEAD_BYTES + (held_bytes > SMALL_HELD_BYTES ? held_bytes : 0);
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
	int64_t max_mb = MAX(language->memory_mb, language->compile_memory_mb);
	if (request->memory_mb == 0 || request->memory_mb > max_mb ||
	    request->held_bytes > sandbox_max_held_bytes(settings, language))
		return error_set(err, EPERM, "the memory limit is outside what %s allows",
				 language->id);
	out->language = (size_t)(language - languages->items);
	out->memory_bytes = sandbox_memory_bytes(request->memory_mb, request->held_bytes);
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

	*out = (struct checked_request){ .verb = request.verb };
	if (request.verb != LAUNCHER_ACQUIRE && request.verb != LAUNCHER_SET_MEMORY)
		return 0;
	return check_limits(&request, settings, languages, out, err);
}
