/* Files as frames: a copy of the work folder, or the files that a job returns. */
#pragma once

#include "protocol/frame.h"
#include "supervisor/tree.h"

/*
 * Adds `folder`, named as for tree_walk(), as ENTRY and DATA frames. It fails for what could not be
 * put back: with -ENAMETOOLONG for a path, or -ENOSPC if the copy would not fit.
 */
int snapshot_add_folder(struct buf *snapshot, const char *folder);

/* Sends one file to the slot. */
int snapshot_send_file(struct buf *unsent, const struct tree_entry *entry);
