/* The languages of languages.json. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"
#include "config/settings.h"

#define LANGUAGES_MAX 128
#define LANGUAGES_MAX_BYTES MIB
/* With its NUL. An id is made of a-z, 0-9 and "_+#.-". */
#define LANGUAGE_ID_SIZE 33

/* Strings are never NULL: one that is unset is "". Limits have their defaults filled in. */
struct language {
	char *id;
	char *name;
	/* The same for the toolchains and versions of one language. The first is the default. */
	char *family;
	struct strv aliases;
	char *image;
	char *filename;
	/* With their dot. A file with one of `extensions` can be the entry point. */
	struct strv extensions;
	struct strv header_extensions;
	/* See command.h. */
	char *compile_command;
	char *run_command;
	char *health_check_command;
	/* A program that prints something and succeeds: see worker/attempt/proof.h. */
	char *proof_code;
	/* "NAME=value" */
	struct strv env;
	/* The field "requires": what building the image needs. */
	char *host_program;
	/* The limits of a run that asks for none, and the most that it may ask for: never less. */
	int64_t timeout_ms;
	int64_t memory_mb;
	int64_t max_timeout_ms;
	int64_t max_memory_mb;
	int64_t compile_timeout_ms;
	int64_t compile_memory_mb;
	int64_t stack_mb;
	/* At least DOCKER_TMPFS_SIZE_MB. */
	int64_t tmpfs_mb;
	/* The compiler leaves the program in /tmp, so that is not emptied before a run. */
	bool keep_tmp;
	/* Given no entry, its compiler finds the main file among the sources. */
	bool finds_entry;
	/* A job's `line_buffered` changes nothing in it. */
	bool fixed_buffering;
	/* Its programs are not text to be cleaned: every file stays byte for byte. */
	bool exact_sources;
	/* What its runtime prints when its own heap is full, which is before the kernel notices. */
	struct strv out_of_memory_messages;
	/* Unless 0, its first step can be started before the job, and takes this much to wait. */
	int64_t waiting_runtime_mb;
	/* A job with one of these files cannot use an interpreter that was started before it. */
	struct strv files_read_at_start;
};

struct languages {
	struct language *items;
	size_t count;
	/* The text that they were read from. */
	struct buf source;
};

/* A fault names the entry and the field. */
int languages_parse(struct slice text, const struct settings *settings, struct languages *out,
		    struct error *err);
/* Reads and parses LANGUAGES_CONFIG. */
int languages_load(const struct settings *settings, struct languages *out, struct error *err);
void languages_free(struct languages *languages);
#define auto_languages CLEANUP(languages_free)

/* By id or alias, in any letter case. NULL if there is none. */
const struct language *languages_find(const struct languages *languages, struct slice name);
/* The same, with an error that lists the known ids. */
int languages_require(const struct languages *languages, struct slice name,
		      const struct language **out, struct error *err);
