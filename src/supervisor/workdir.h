/* The work folder, which is the current directory: filling it, and putting it back as it was. */
#pragma once

#include "base/error.h"
#include "protocol/frame.h"

struct workdir {
	/* The file that DATA frames go to, or -1. */
	int file_fd;
	/* Of the last entry, unless a program has run since. */
	char *file_path;
	uint64_t file_modified_ns;
	/* The folder as ENTRY and DATA frames, or the obstacle to copying it as a FAULT frame. */
	struct buf snapshot;
	/* The entries are a snapshot's: each comes once, and after its folder. */
	bool restoring;
	bool with_tmp; /* see SEAL_WITH_TMP */
	/*
	 * Unless it is empty: why the folder is not as the next run should find it, when the job
	 * itself is the cause. That run fails with this message. The functions below return an
	 * error only for a fault of ours.
	 */
	struct error obstacle;
};

/* Takes an ENTRY or DATA frame. */
int workdir_receive(struct workdir *workdir, const struct frame *frame, struct error *err);
/* Completes the file that was received last. */
void workdir_close_file(struct workdir *workdir);
/* Call after each run. */
void workdir_take_back(struct workdir *workdir);

/* For a failure `rc` to do `what`: notes the obstacle and returns 0, or else sets the error. */
int workdir_fail(struct workdir *workdir, int rc, const char *what, struct error *err);

/* The memory that the folder's files take. */
uint64_t workdir_bytes(const struct workdir *workdir);

int workdir_take_snapshot(struct workdir *workdir, struct error *err);
/* Removes all that a run may have left in the folder. 0 or a negative errno. */
int workdir_empty(const struct workdir *workdir);
/* Fills the empty folder from the snapshot. */
int workdir_restore(struct workdir *workdir, struct error *err);

/* Deletes the files, and the whole folders, that match. */
int workdir_remove(struct workdir *workdir, const struct strv *globs, struct error *err);

/* Sends the regular files that match, and END. */
void workdir_collect(const struct frame_collect *wanted, struct buf *unsent);
