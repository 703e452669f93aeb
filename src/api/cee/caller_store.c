#include "api/cee/caller_store.h"

#include <string.h>

#include "api/admission.h"
#include "api/blob_errors.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "store/blobs/upload.h"

/*
 * A problem may have thousands of tests to write as blobs. After this long it lets other tenants
 * have their turns. What it has written is held by then, so its next turn goes on from there.
 */
#define WRITING_MS_PER_TURN 1000

static int need_turn(struct caller_store *caller, enum turn_need need, struct error *err)
{
	caller->needs_turn = need;
	return error_set(err, EAGAIN, "the request needs a turn");
}

static int note_failure(struct caller_store *caller, int r)
{
	caller->failure = r;
	return r;
}

static int blob_sizes(void *context, const struct strv *digests, int64_t *sizes, struct error *err)
{
	struct caller_store *caller = context;
	const struct exchange *exchange = caller->exchange;
	if (!exchange->api->blobs)
		return need_turn(caller, TURN_WITH_BLOB_STORE, err);
	return note_failure(caller, blobs_find_sizes(exchange->api->blobs, exchange->caller.tenant,
						     digests, sizes, NULL, err));
}

static int read_whole(struct blobs *blobs, const struct blob *blob, struct buf *out,
		      struct error *err)
{
	size_t start = out->len;
	auto_object_reader struct object_reader *reader = NULL;
	int r = blobs_read(blobs, blob, 0, blob->size, &reader, err);
	for (bool has_ended = false; r == 0 && !has_ended;) {
		struct slice bytes = { 0 };
		r = object_read(reader, &bytes, err);
		has_ended = r == 0 && !bytes.len;
		buf_add_slice(out, bytes);
		r = r == -EAGAIN ? 0 : r;
	}
	if (r == 0 && strcmp(digest_hex(slice_at(buf_slice(out), start, out->len)).text,
			     blob->digest.text) != 0)
		return error_set(err, ENOENT, "a blob's bytes have another SHA-256");
	return r;
}

static int read_blob(void *context, const char *digest, struct buf *out, struct error *err)
{
	struct caller_store *caller = context;
	struct blobs *blobs = caller->exchange->api->blobs;
	const char *tenant = caller->exchange->caller.tenant;
	if (!blobs)
		return need_turn(caller, TURN_WITH_BLOB_STORE, err);
	struct blob blob;
	int r = blobs_find(blobs, tenant, digest, &blob, err);
	if (r < 0)
		return note_failure(caller, r);
	if (!blob.held)
		return error_set(err, ENOENT, "the blob is not held");
	r = read_whole(blobs, &blob, out, err);
	if (r != -ENOENT)
		return note_failure(caller, r);
	blobs_note_check(blobs, tenant, &blob, false);
	return r;
}

static int write_blob(void *context, const char *digest, struct slice bytes, struct error *err)
{
	struct caller_store *caller = context;
	const struct exchange *exchange = caller->exchange;
	if (!exchange->api->blobs || (caller->writing_since_ms &&
				      clock_ms() >= caller->writing_since_ms + WRITING_MS_PER_TURN))
		return need_turn(caller, TURN_WITH_BLOB_STORE, err);
	if (!caller->writing_since_ms)
		caller->writing_since_ms = clock_ms();
	int r = upload_whole(exchange->api->blobs, exchange->caller.tenant, digest, bytes,
			     &caller->outcome, err);
	if (r == 0 && caller->outcome.refused)
		return error_set(err, EDQUOT, "%s", caller->outcome.message);
	return note_failure(caller, r);
}

static void forget_problem(struct caller_store *caller)
{
	free(TAKE_PTR(caller->problem_name));
	stored_problem_free(&caller->problem);
}

static int read_problem(void *context, const char *name, struct buf *out, int64_t *version,
			struct error *err)
{
	struct caller_store *caller = context;
	const struct exchange *exchange = caller->exchange;
	struct store *store = exchange->api->store;
	if (problem_check_name(slice_of(name), err) < 0)
		return -ENOENT;
	if (!slice_is(slice_of(caller->problem_name), name)) {
		forget_problem(caller);
		int r = problem_get(store, exchange->caller.tenant, name,
				    exchange_max_read_bytes(exchange), &caller->problem, err);
		if (r == -EFBIG)
			return need_turn(caller, TURN_FOR_OWN_ANSWER, err);
		if (r < 0)
			return r == -ENOENT ? r : note_failure(caller, r);
		caller->problem_name = xstrdup(name);
	}
	buf_add_slice(out, caller->problem.document);
	*version = caller->problem.summary.version;
	return 0;
}

void caller_store_open(struct caller_store *caller, struct exchange *exchange)
{
	*caller = (struct caller_store){
		.rules = rules_for_caller(exchange),
		.store = { caller, blob_sizes, read_blob, write_blob, read_problem },
		.exchange = exchange,
	};
	caller->rules.store = &caller->store;
	caller->rules.defers_archives = !exchange->has_turn;
}

void caller_store_close(struct caller_store *caller)
{
	request_store_free(&caller->store);
	forget_problem(caller);
}

void caller_store_next_body(struct caller_store *caller)
{
	request_store_free(&caller->store);
	caller->failure = 0;
}

struct submission caller_store_submission(struct caller_store *caller, const struct job_spec *spec,
					  struct slice request, const struct strv *warnings)
{
	return (struct submission){
		.spec = spec,
		.request = request,
		.warnings = warnings,
		.digests = &caller->store.named,
		.problem_name = spec->problem.name,
		.problem_version = spec->problem.version,
		.missing = &caller->store.missing,
	};
}

void caller_store_fail(const struct caller_store *caller, int code, const struct error *err)
{
	struct exchange *exchange = caller->exchange;
	if (caller->needs_turn)
		exchange->needs_turn = caller->needs_turn;
	else if (caller->outcome.refused)
		fail_storing(exchange, &caller->outcome, NULL);
	else if (code == -E2BIG || caller->failure == -E2BIG)
		exchange_fail(exchange, API_TOO_LARGE, "%s", err->message);
	else if (code == REQUEST_STORE_FAILED)
		fail_blobs_away(exchange, caller->failure, err);
	else if (code == -EAGAIN)
		exchange->needs_turn = TURN_FOR_OWN_ANSWER;
	else if (code == REQUEST_MISSING_BLOBS)
		fail_missing_blobs(exchange, err->message, &caller->store.missing);
	else if (code == REQUEST_UNKNOWN_PROBLEM)
		exchange_fail(exchange, API_UNKNOWN_PROBLEM, "%s", err->message);
	else if (code == REQUEST_UNKNOWN_LANGUAGE)
		exchange_fail(exchange, API_UNKNOWN_LANGUAGE, "%s", err->message);
	else
		exchange_fail(exchange, API_BAD_REQUEST, "%s", err->message);
}
