/* The folder that an archive would unpack to, and the rules that its paths and links must keep. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "job/archive/archive_item.h"

struct archive_node {
	char *path;
	mode_t mode;
	uint64_t size;
	/* A file's bytes, if they are kept, or a link's target. */
	struct buf content;
};

/* `{ 0 }` is empty. */
struct archive_tree {
	/* Sorted by path. */
	struct archive_node **nodes;
	size_t count;
	char *stripped_folder;
};

void archive_node_free(struct archive_node *node);
void archive_tree_free(struct archive_tree *tree);

/* NULL if there is none. */
const struct archive_node *archive_tree_find(const struct archive_tree *tree, struct slice path);

/* Adds the node, whose path is clean, and the folders above it. Takes what the node owns. */
int archive_tree_add(struct archive_tree *tree, struct archive_node *node, struct error *err);

/* After the last node: strips a sole top folder unless told not to, and checks the whole. */
int archive_tree_finish(struct archive_tree *tree, bool keep_top_folder, struct error *err);
