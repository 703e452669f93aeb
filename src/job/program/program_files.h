/* The rules for a program's files, which are the same for every front end. */
#pragma once

#include "job/archive/archive.h"
#include "job/spec.h"

/* Files, links and folders in the work folder. */
#define PROGRAM_MAX_PATHS 16383

/* An error starts with `name` if `path` is another file's, or a folder's, or lies below a file. */
int program_check_clash(const struct spec_files *files, const char *path, const char *name,
			struct error *err);

/* Whether its line ends are cleaned: so with the entry and other sources, unless exact_sources. */
bool program_is_source(const struct job_spec *spec, const struct language *language,
		       const char *path);

/*
 * Adds a file to `files`, which are the job's or a test's, unless its path clashes. A source file
 * is cleaned first, so `bytes` may be changed. An error starts with `name`.
 */
int program_add_file(struct job_spec *spec, struct spec_files *files,
		     const struct language *language, const char *path, struct buf *bytes,
		     const char *name, struct error *err);

/* The memory that these files take in a sandbox. */
uint64_t program_files_bytes(const struct spec_files *files);
/* How many files these are, and folders above them. */
size_t program_path_count(const struct spec_files *files);
/* -E2BIG unless the work folder has room for the job's files, with those of any one test. */
int program_check_fit(const struct job_spec *spec, const struct language *language,
		      struct error *err);

/*
 * Visits what the spec's archive holds, with its source files cleaned. It may take what the job's
 * other files leave of the language's work folder.
 */
int program_walk_archive(const struct job_spec *spec, const struct language *language,
			 archive_visit_fn *visit, void *context, struct error *err);
