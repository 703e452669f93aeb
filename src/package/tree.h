/*
 * The files of an untrusted package, as a tree in memory. Links are followed within this tree and
 * never by the kernel, so nothing outside the package can be named.
 */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"

#define TREE_MAX_NODES 100000
#define TREE_MAX_DEPTH 32

enum node_kind {
	NODE_FOLDER,
	NODE_FILE,
	NODE_LINK,
	/* A device, a FIFO, or a folder that cannot be listed. An error only if it is used. */
	NODE_UNREADABLE,
};

enum node_place {
	/* At its own path in the package's folder. */
	PLACE_FOLDER,
	/* At `offset` in the temporary file into which a zip was unpacked. */
	PLACE_UNPACKED,
	PLACE_MEMORY,
};

/* How a text file differs from what the format asks for. */
enum node_quirk {
	QUIRK_CRLF = 1,
	QUIRK_BYTE_ORDER_MARK = 2,
	QUIRK_NO_FINAL_NEWLINE = 4,
};

struct node {
	char *name;
	enum node_kind kind;
	struct node *parent;
	/* In the order of their names' bytes. node_at() and node_child() follow links. */
	struct node **children;
	size_t child_count;
	/* What a link stands for, once tree_find() has checked it. */
	struct node *target;
	/* A link's text, or the content of a file in memory. */
	struct buf bytes;

	enum node_place place;
	uint64_t size;
	uint64_t offset;
	dev_t device;
	ino_t inode;

	/* Whether the file is in the package's `contents`. */
	bool is_listed;
	/* Set by content_scan(). */
	struct digest_text digest;
	unsigned quirks;
};

struct tree {
	struct node *root;
	/* The real path of the package's folder; NULL for a zip. */
	char *folder;
	int unpacked_fd;
	/* Every node, to be freed. */
	struct node **nodes;
	size_t node_count;
};

void tree_init(struct tree *tree);
void tree_free(struct tree *tree);

/*
 * Adds a node and the folders above it. `*out` is NULL if the path has a name that is ignored.
 * Fails if the path is absolute, holds "..", or is taken.
 */
int tree_add(struct tree *tree, struct slice path, enum node_kind kind, struct node **out,
	     struct error *err);
/* A file that no folder holds, which takes over `bytes`. */
struct node *tree_add_loose_file(struct tree *tree, const char *name, struct buf *bytes);

/*
 * The entry of the root with this name, or NULL. Fails unless all that is below it can be read:
 * no link leaves the package, leads nowhere or makes a loop.
 */
int tree_find(struct tree *tree, const char *name, struct node **out, struct error *err);

/* These two are for what is below a result of tree_find(). They return a file or a folder. */
struct node *node_at(const struct node *folder, size_t index);
/* NULL if `folder` is NULL, or has no entry of that name and kind. */
struct node *node_child(const struct node *folder, const char *name, enum node_kind kind);

/* The path from the root, with no link in it. The caller frees it. */
char *tree_path(const struct tree *tree, const struct node *node);
