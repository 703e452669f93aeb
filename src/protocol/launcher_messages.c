#include "protocol/launcher_messages.h"

#include <string.h>
#include <sys/param.h>

#include "base/amount.h"
#include "base/utf8.h"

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

bool sandbox_room_is_scratch(const struct language *language, uint64_t room_bytes)
{
	return room_bytes > (uint64_t)language->tmpfs_mb * MIB;
}

uint64_t sandbox_memory_bytes(uint64_t memory_mb, uint64_t held_bytes)
{
	uint64_t page_table_bytes = less(memory_mb, SMALL_MEMORY_MB) * PAGE_TABLE_BYTES_PER_MB;
	/*
	 * Small files are left out, so that most jobs get the limit that a warm sandbox has
	 * already.
	 */
	return memory_mb * MIB + OVERHEAD_BYTES + page_table_bytes +
	       (held_bytes > SMALL_HELD_BYTES ? held_bytes : 0);
}

static int check_language(const struct launcher_request *request, const struct languages *languages,
			  struct checked_request *out, struct error *err)
{
	struct slice id = { request->language,
			    strnlen(request->language, sizeof(request->language)) };
	const struct language *language = languages_find(languages, id);
	if (!language)
		return error_set(err, EPERM, "the language is not configured");
	out->language = (size_t)(language - languages->items);
	return 0;
}

static int check_proof_outcome(const struct launcher_request *request, struct checked_request *out,
			       struct error *err)
{
	struct slice failure = { request->failure,
				 strnlen(request->failure, sizeof(request->failure)) };
	if (request->proof_outcome > PROOF_FAILED ||
	    (request->proof_outcome == PROOF_FAILED) != (failure.len > 0))
		return error_set(err, EPERM,
				 "a proof must pass, show nothing, or fail with a reason");
	out->proof_outcome = request->proof_outcome;
	auto_buf struct buf text = { 0 };
	utf8_printable(&text, failure);
	LAUNCHER_COPY_TEXT(out->failure, buf_text(&text));
	return 0;
}

static int check_limits(const struct launcher_request *request, const struct settings *settings,
			const struct language *language, struct checked_request *out,
			struct error *err)
{
	int64_t max_mb =
		MAX(MAX(language->memory_mb, language->max_memory_mb), language->compile_memory_mb);
	if (request->memory_mb == 0 || request->memory_mb > max_mb ||
	    request->job_memory_mb > max_mb ||
	    request->held_bytes > sandbox_max_held_bytes(settings, language))
		return error_set(err, EPERM, "the memory limit is outside what %s allows",
				 language->id);
	uint64_t budget_bytes = (uint64_t)settings->worker_memory_mb * MIB;
	if (request->room_bytes > (request->role == ROLE_CHECKER ? budget_bytes : 0))
		return error_set(err, EPERM, "the room for a test's files is more than is allowed");
	out->partner_bytes = MIN(request->partner_bytes, budget_bytes);
	if (sandbox_room_is_scratch(language, request->room_bytes))
		out->scratch_bytes = request->room_bytes;
	/* A compiler's limit may be the whole budget, and the room must not add to that. */
	uint64_t left_bytes = less(budget_bytes, request->memory_mb * MIB);
	uint64_t held_bytes = request->held_bytes + MIN(request->room_bytes, left_bytes);
	out->memory_bytes = sandbox_memory_bytes(request->memory_mb, held_bytes);
	out->job_memory_bytes =
		sandbox_memory_bytes(MAX(request->memory_mb, request->job_memory_mb), held_bytes);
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
	if (request.role >= ROLE_COUNT)
		return error_set(err, EPERM, "a sandbox has no role %u", request.role);

	*out = (struct checked_request){ .verb = request.verb,
					 .role = request.role,
					 .core = -1,
					 .wants_direct = request.wants_direct,
					 .wants_runtime = request.wants_runtime,
					 .only_if_room = request.only_if_room };
	LAUNCHER_COPY_TEXT(out->interactive_tenant, request.interactive_tenant);
	if (request.verb == LAUNCHER_END_PROOF)
		return check_proof_outcome(&request, out, err);
	bool has_limits = request.verb == LAUNCHER_ACQUIRE || request.verb == LAUNCHER_SET_LIMITS;
	if (!has_limits && request.verb != LAUNCHER_CHECK_LANGUAGE)
		return 0;
	int rc = check_language(&request, languages, out, err);
	if (rc < 0 || !has_limits)
		return rc;
	return check_limits(&request, settings, &languages->items[out->language], out, err);
}
