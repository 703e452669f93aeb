/* The work folder, which is the current directory: filling it, and putting it back as it was. */
#pragma once

#include "base/error.h"
#include "protocol/frame.h"

struct workdir {
	/* The file that DATA frames go to, or -1. */
	int file_fd;
	char *file_path;
	uint64_t file_modified_ns;
	/* The folder as ENTRY and DATA frames. */
	struct buf snapshot;
	bool with_tmp; /* see SEAL_WITH_TMP */
};

/* Takes an ENTRY or DATA frame. */
int workdir_receive(struct workdir *workdir, const struct frame *frame, struct error *err);
/* Completes the file that was received last. */
void workdir_close_file(struct workdir *workdir);

/* The memory that the folder's files take. */
uint64_t workdir_bytes(const struct workdir *workdir);

int workdir_take_snapshot(struct workdir *workdir, struct error *err);
/* Only reads the folder, unless it differs from the snapshot. */
int workdir_restore(struct workdir *workdir, struct error *err);

/* Deletes the files, and the whole folders, that match. */
int workdir_remove(const struct strv *globs, struct error *err);

/* Sends the regular files that match, and END. */
void workdir_collect(const struct frame_collect *wanted, struct buf *unsent);
