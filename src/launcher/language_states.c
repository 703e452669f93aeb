#include "launcher/language_states.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "launcher/monitor.h"
#include "launcher/native/rootfs.h"
#include "launcher/native/rootfs_changes.h"

/* A language that is in use is proved again after this long, for damage that nothing else shows. */
#define PROOF_LIFETIME_MS (5 * 60 * INT64_C(1000))

struct language_state {
	/* All but `proof_due`, which follows from the rest. */
	struct launcher_language shown;
	/* The backend has said that it has no such image, or has found it, at some time. */
	bool ever_missing, ever_found;
	/* 0 while no proof has passed. */
	uint32_t proven_revision;
	int64_t proven_ms;
	bool doubted;
	uint64_t last_proof_number;

	/* A look for changes reads the disk, so it has a lock of its own, for these two. */
	struct monitor look_monitor;
	struct rootfs_changes changes;
	int64_t look_began_ns;
};

struct language_states {
	const struct settings *settings;
	const struct languages *languages;
	struct backend *backend;
	struct monitor monitor;
	int64_t began_unix_us;
	uint64_t proofs_begun;
	struct language_state items[];
};

struct language_states *language_states_new(const struct settings *settings,
					    const struct languages *languages,
					    struct backend *backend)
{
	struct language_states *states =
		xcalloc(1, sizeof(*states) + languages->count * sizeof(states->items[0]));
	states->settings = settings;
	states->languages = languages;
	states->backend = backend;
	states->monitor = monitor_new();
	states->began_unix_us = clock_unix_us();
	for (size_t i = 0; i < languages->count; i++) {
		struct language_state *state = &states->items[i];
		LAUNCHER_COPY_TEXT(state->shown.id, languages->items[i].id);
		state->shown.image.revision = 1;
		state->look_monitor = monitor_new();
		state->changes.since_unix_us = clock_unix_us();
	}
	return states;
}

void language_states_free(struct language_states *states)
{
	for (size_t i = 0; i < states->languages->count; i++)
		rootfs_changes_free(&states->items[i].changes);
	free(states);
}

static void withdraw(struct launcher_language *shown, const char *reason)
{
	if (strncmp(shown->withdrawal, reason, sizeof(shown->withdrawal) - 1) != 0)
		log_warn("%s is withdrawn: %s", shown->id, reason);
	LAUNCHER_COPY_TEXT(shown->withdrawal, reason);
}

static void note_found(struct language_state *state, struct sandbox_image image)
{
	struct launcher_language *shown = &state->shown;
	bool changed = strcmp(shown->image.id, image.id) != 0;
	if (changed && (state->ever_found || state->ever_missing))
		log_info("%s now runs on image %s", shown->id, image.id);
	/* Nothing was known against an image that had never been read. */
	if (!state->ever_found)
		shown->withdrawal[0] = '\0';
	image.revision = shown->image.revision + changed;
	shown->image = image;
	shown->available = state->ever_found = true;
	shown->reason[0] = '\0';
}

/*
 * Only a language whose image was never there is left out of the announcements, which has its jobs
 * refused. Any other is withdrawn, so that they wait.
 */
static void note_not_found(struct language_state *state, int rc, struct error *cause)
{
	struct launcher_language *shown = &state->shown;
	bool missing = rc == -ENOENT;
	/* A failure to look is no news of the image. If it is unusable, a proof will show that. */
	if (!missing && shown->available)
		return;
	shown->available = false;
	shown->image = (struct sandbox_image){ .revision = shown->image.revision };
	LAUNCHER_COPY_TEXT(shown->reason, cause->message);
	state->ever_missing |= missing;
	error_prefix(cause, missing ? "its image is gone" : "its image cannot be read");
	if (state->ever_found || !state->ever_missing)
		withdraw(shown, cause->message);
	else
		shown->withdrawal[0] = '\0';
}

/* The native backend gives -ENOENT also for a root that was exported and is damaged. */
static bool was_exported(const struct settings *settings, const struct language *language)
{
	auto_rootfs struct rootfs root = { 0 };
	return settings->sandbox_backend == BACKEND_NATIVE &&
	       rootfs_load(settings, language->image, &root, NULL) != -ENOENT;
}

int language_states_find_image(struct language_states *states, size_t language, struct error *err)
{
	const struct language *entry = &states->languages->items[language];
	struct sandbox_image image = { 0 };
	int rc = states->backend->ops->find_image(states->backend, entry, &image, err);
	if (rc == -EHOSTDOWN)
		return rc;
	bool damaged = rc < 0 && was_exported(states->settings, entry);

	MONITOR_HOLD(&states->monitor);
	struct language_state *state = &states->items[language];
	if (damaged)
		state->shown.available = state->ever_missing = false;
	if (rc == 0)
		note_found(state, image);
	else
		note_not_found(state, damaged ? -EIO : rc, err);
	return 0;
}

static void raise_revision(struct language_states *states, struct language_state *state)
{
	MONITOR_HOLD(&states->monitor);
	state->shown.image.revision++;
	log_info("the files of %s have changed", state->shown.id);
}

void language_states_look_for_changes(struct language_states *states, size_t language)
{
	/* A Docker image cannot change without its id. */
	if (states->settings->sandbox_backend != BACKEND_NATIVE)
		return;
	struct language_state *state = &states->items[language];
	int64_t asked_ns = clock_ns();
	MONITOR_HOLD(&state->look_monitor);
	/* One look serves all the threads that were waiting when it began. */
	if (state->look_began_ns > asked_ns)
		return;
	state->look_began_ns = clock_ns();
	if (rootfs_changes_look(&state->changes, states->settings,
				states->languages->items[language].image))
		raise_revision(states, state);
}

int language_states_image(struct language_states *states, size_t language, bool for_proof,
			  struct sandbox_image *out, struct error *err)
{
	MONITOR_HOLD(&states->monitor);
	const struct launcher_language *shown = &states->items[language].shown;
	if (!shown->available)
		return error_set(err, EHOSTDOWN, "%s", shown->reason);
	if (shown->withdrawal[0] && !for_proof)
		return error_set(err, EHOSTDOWN, "%s is withdrawn: %s", shown->id,
				 shown->withdrawal);
	*out = shown->image;
	if (states->settings->sandbox_backend == BACKEND_NATIVE)
		out->counted_since_unix_us = states->began_unix_us;
	return 0;
}

uint32_t language_states_note_job(struct language_states *states, size_t language)
{
	MONITOR_HOLD(&states->monitor);
	struct language_state *state = &states->items[language];
	state->doubted |= clock_ms() - state->proven_ms > PROOF_LIFETIME_MS;
	return state->shown.image.revision;
}

static bool is_proven(const struct language_state *state)
{
	return state->proven_revision == state->shown.image.revision && !state->shown.withdrawal[0];
}

bool language_states_is_proven(struct language_states *states, size_t language)
{
	MONITOR_HOLD(&states->monitor);
	return is_proven(&states->items[language]);
}

void language_states_doubt(struct language_states *states, size_t language)
{
	MONITOR_HOLD(&states->monitor);
	states->items[language].doubted = true;
}

struct proof_ticket language_states_begin_proof(struct language_states *states, size_t language)
{
	MONITOR_HOLD(&states->monitor);
	return (struct proof_ticket){ language, states->items[language].shown.image.revision,
				      ++states->proofs_begun };
}

void language_states_end_proof(struct language_states *states, const struct proof_ticket *ticket,
			       const char *failure)
{
	MONITOR_HOLD(&states->monitor);
	struct language_state *state = &states->items[ticket->language];
	struct launcher_language *shown = &state->shown;
	/* A slow proof must not overrule one that began later, nor speak for another image. */
	if (ticket->number < state->last_proof_number ||
	    ticket->revision != shown->image.revision || !shown->available)
		return;
	state->last_proof_number = ticket->number;
	if (failure[0]) {
		withdraw(shown, failure);
		return;
	}
	if (shown->withdrawal[0])
		log_info("%s is offered again: its proof has passed", shown->id);
	else
		log_debug("the proof of %s has passed", shown->id);
	shown->withdrawal[0] = '\0';
	state->proven_revision = ticket->revision;
	state->proven_ms = clock_ms();
	state->doubted = false;
}

void language_states_status(struct language_states *states, struct launcher_status *out)
{
	MONITOR_HOLD(&states->monitor);
	out->language_count = (uint32_t)states->languages->count;
	for (size_t i = 0; i < states->languages->count; i++) {
		const struct language_state *state = &states->items[i];
		out->languages[i] = state->shown;
		out->languages[i].proof_due =
			state->shown.available && (state->doubted || !is_proven(state));
	}
}
