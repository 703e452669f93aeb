/* How the warm pool is shared out among languages, by what was asked for lately. Pure. */
#pragma once

#include <sys/types.h>

#include "config/language.h"

struct demand {
	size_t count;
	struct demand_language {
		double share; /* of the recent jobs */
		size_t warm;  /* sandboxes that are ready, or being made */
		bool usable;  /* another can be made now */
	} languages[LANGUAGES_MAX];
};

void demand_note_job(struct demand *demand, size_t language);
/* The language that gains most from another sandbox, or -1. */
ssize_t demand_neediest(const struct demand *demand);
/* In a full pool: the language that should give up a sandbox to the neediest, or -1. */
ssize_t demand_surplus(const struct demand *demand);
