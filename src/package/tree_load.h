/* Filling a tree from a folder or a zip. */
#pragma once

#include "package/tree.h"

#define TREE_MAX_UNPACKED_BYTES (UINT64_C(4096) * MIB)

/*
 * A zip is unpacked into one nameless temporary file, so its paths never reach the file system.
 * A zip that holds just one folder stands for that folder.
 */
int tree_load(struct tree *tree, const char *path, struct error *err);
