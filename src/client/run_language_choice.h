/* Settling which language a file is in, when several have its extension. */
#pragma once

#include "base/error.h"
#include "client/run_language.h"

/*
 * Of the candidates that have the path's extension, takes a family's preferred language; NULL if
 * none has it. If that leaves several families, it asks the user where it may, and else fails with
 * a message that names them.
 */
int run_language_choose(const struct run_languages *candidates, const char *path, bool may_ask,
			const cJSON **out, struct error *err);
