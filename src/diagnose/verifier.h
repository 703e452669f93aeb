/* What the two forms of `cee verify` share. */
#pragma once

#include "config/language.h"
#include "job/result/result.h"
#include "launcher/client.h"
#include "launcher/spawn.h"
#include "worker/attempt/execute.h"

struct verifier {
	const struct settings *settings;
	const struct languages *languages;
	struct launcher_client launcher;
	struct launcher_status status;
};

/* Put in the environment before the launcher starts, so that a probe can look for it. */
#define VERIFY_SECRET_VARIABLE "CEE_VERIFY_SECRET"

/* What the launcher knows of a configured language. */
const struct launcher_language *verify_language_status(const struct verifier *verifier,
						       const struct language *language);
/*
 * Runs a shell command in a new sandbox. Returns NULL if it succeeded, or else why not, as
 * verify_explain_failure() says it.
 */
char *verify_command(const struct executor *executor, const char *line, struct job_result *result);
/* Why a run failed, as one printable line. The caller frees it. */
char *verify_explain_failure(const struct run_result *run, const char *cause);
/* The first line that is not blank, without control characters. The caller frees it. */
char *verify_first_line(struct slice text);
