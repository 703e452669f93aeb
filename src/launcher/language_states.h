/*
 * What the launcher knows of each language: its image, and whether that is proven to work. The
 * proofs themselves are run by clients (worker/attempt/proof.h), since the launcher reads nothing
 * that a sandbox writes. Any thread may call these functions. A language is an index of the
 * configured ones.
 */
#pragma once

#include "launcher/backend.h"

struct language_states;

struct language_states *language_states_new(const struct settings *settings,
					    const struct languages *languages,
					    struct backend *backend);
void language_states_free(struct language_states *states);

/* Asks the backend for the image. Fails only with -EHOSTDOWN, and then changes nothing. */
int language_states_find_image(struct language_states *states, size_t language, struct error *err);
/* Raises the image's revision if the files of its exported root have changed. */
void language_states_look_for_changes(struct language_states *states, size_t language);

/* The image for a new sandbox; -EHOSTDOWN if it has none or, unless for a proof, is withdrawn. */
int language_states_image(struct language_states *states, size_t language, bool for_proof,
			  struct sandbox_image *out, struct error *err);
/* A job is about to run. Returns the image's revision. */
uint32_t language_states_note_job(struct language_states *states, size_t language);
/* Whether a proof has passed on the present revision. */
bool language_states_is_proven(struct language_states *states, size_t language);
/* Makes a proof due, though the last one passed. */
void language_states_doubt(struct language_states *states, size_t language);

/* What a proof is of. Its number orders it among those that run side by side. */
struct proof_ticket {
	size_t language;
	uint32_t revision;
	uint64_t number;
};

struct proof_ticket language_states_begin_proof(struct language_states *states, size_t language);
/* `failure` is "" for a proof that passed. Any other withdraws the language. */
void language_states_end_proof(struct language_states *states, const struct proof_ticket *ticket,
			       const char *failure);

/* Fills in the status's languages. */
void language_states_status(struct language_states *states, struct launcher_status *out);
