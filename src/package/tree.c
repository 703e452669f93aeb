#include "package/tree.h"

#include <string.h>

#include "base/alloc.h"

/* As in Linux. */
#define MAX_LINKS_IN_A_PATH 40
#define MAX_NAME_BYTES 255

static struct node *new_node(struct tree *tree, struct slice name, enum node_kind kind)
{
	struct node *node = xcalloc(1, sizeof(*node));
	node->name = slice_dup(name);
	node->kind = kind;
	tree->nodes = xreallocarray(tree->nodes, tree->node_count + 1, sizeof(struct node *));
	return tree->nodes[tree->node_count++] = node;
}

void tree_init(struct tree *tree)
{
	*tree = (struct tree){ .unpacked_fd = -1 };
	tree->root = new_node(tree, SLICE(""), NODE_FOLDER);
}

void tree_free(struct tree *tree)
{
	if (!tree->root)
		return;
	for (size_t i = 0; i < tree->node_count; i++) {
		free(tree->nodes[i]->name);
		free(tree->nodes[i]->children);
		buf_free(&tree->nodes[i]->bytes);
		free(tree->nodes[i]);
	}
	free(tree->nodes);
	free(tree->folder);
	close_fd(&tree->unpacked_fd);
	tree->root = NULL;
}

/* The entry of that name, or NULL. `*index` is where it is, or would be. */
static struct node *search(const struct node *folder, struct slice name, size_t *index)
{
	size_t low = 0, high = folder->child_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (strncmp(folder->children[middle]->name, name.data, name.len) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	*index = low;
	bool found = low < folder->child_count && slice_is(name, folder->children[low]->name);
	return found ? folder->children[low] : NULL;
}

/* Whether the format treats an entry of this name as absent, as it does .git. */
static bool is_ignored_name(struct slice name)
{
	if (slice_is(name, ".timelimit"))
		return false;
	return slice_starts_with(name, ".") || slice_starts_with(name, "-") ||
	       slice_is(name, "__MACOSX") || slice_is(name, "__pycache__");
}

static int add_child(struct tree *tree, struct node **folder, struct slice name,
		     enum node_kind kind, struct error *err)
{
	size_t index;
	struct node *parent = *folder, *node = search(parent, name, &index);
	if (node && (node->kind != NODE_FOLDER || kind != NODE_FOLDER))
		return error_set(err, EEXIST, "two entries have the name %s", node->name);
	if (!node && tree->node_count >= TREE_MAX_NODES)
		return error_set(err, E2BIG, "the package has more than %d files", TREE_MAX_NODES);
	if (!node) {
		node = new_node(tree, name, kind);
		node->parent = parent;
		parent->children = xreallocarray(parent->children, parent->child_count + 1,
						 sizeof(struct node *));
		memmove(parent->children + index + 1, parent->children + index,
			(parent->child_count++ - index) * sizeof(struct node *));
		parent->children[index] = node;
	}
	*folder = node;
	return 0;
}

int tree_add(struct tree *tree, struct slice path, enum node_kind kind, struct node **out,
	     struct error *err)
{
	struct slice names[TREE_MAX_DEPTH], name, rest = path;
	size_t depth = 0;
	bool is_ignored = false;
	*out = NULL;
	while (slice_split(&rest, '/', &name)) {
		if (slice_is(name, "..") || path.data[0] == '/')
			return error_set(err, EINVAL, "%.*s is outside the package",
					 SLICE_ARGS(path));
		if (name.len == 0 || slice_is(name, "."))
			continue;
		if (depth == TREE_MAX_DEPTH || name.len > MAX_NAME_BYTES ||
		    slice_contains(name, '\0'))
			return error_set(err, E2BIG, "a path is too long or too deep: %.*s",
					 SLICE_ARGS(path));
		is_ignored |= is_ignored_name(name);
		names[depth++] = name;
	}
	if (is_ignored || depth == 0)
		return 0;
	struct node *node = tree->root;
	for (size_t i = 0; i < depth; i++) {
		int rc = add_child(tree, &node, names[i], i + 1 < depth ? NODE_FOLDER : kind, err);
		if (rc < 0)
			return error_wrap(err, rc, "%.*s", SLICE_ARGS(path));
	}
	*out = node;
	return 0;
}

struct node *tree_add_loose_file(struct tree *tree, const char *name, struct buf *bytes)
{
	struct node *node = new_node(tree, slice_of(name), NODE_FILE);
	node->place = PLACE_MEMORY;
	node->size = bytes->len;
	node->bytes = *bytes;
	*bytes = (struct buf){ 0 };
	return node;
}

char *tree_path(const struct tree *tree, const struct node *node)
{
	char *path = xstrdup(node == tree->root ? "." : node->name);
	for (node = node->parent; node && node != tree->root; node = node->parent) {
		auto_free char *below = path;
		path = xasprintf("%s/%s", node->name, below);
	}
	return path;
}

/* Sets the link's target. -EXDEV if it leaves the package, -ENOENT or -ELOOP. */
static int follow(const struct tree *tree, struct node *link, int *links_left)
{
	if (link->target)
		return 0;
	if ((*links_left)-- == 0)
		return -ELOOP;
	struct slice rest = buf_slice(&link->bytes), name;
	struct node *node = link->parent;
	if (slice_starts_with(rest, "/")) {
		if (!tree->folder || !slice_consume(&rest, tree->folder) ||
		    !slice_consume(&rest, "/"))
			return -EXDEV;
		node = tree->root;
	}
	while (slice_split(&rest, '/', &name)) {
		size_t index;
		if (node->kind != NODE_FOLDER)
			return -ENOENT;
		if (slice_is(name, "..") && node == tree->root)
			return -EXDEV;
		if (slice_is(name, ".."))
			node = node->parent;
		else if (name.len > 0 && !slice_is(name, "."))
			node = search(node, name, &index);
		int rc = !node			   ? -ENOENT
			 : node->kind == NODE_LINK ? follow(tree, node, links_left)
						   : 0;
		if (rc < 0)
			return rc;
		node = node->target ? node->target : node;
	}
	link->target = node;
	return 0;
}

static int refuse(const struct tree *tree, const struct node *node, const char *why,
		  struct error *err)
{
	auto_free char *path = tree_path(tree, node);
	if (node->kind == NODE_LINK)
		return error_set(err, EINVAL, "%s, a link to %s, %s", path, buf_text(&node->bytes),
				 why);
	return error_set(err, EINVAL, "%s %s", path, why);
}

struct walk {
	const struct tree *tree;
	const struct node *above[TREE_MAX_DEPTH];
	/* A few links to folders can stand for billions of files, so each visit counts. */
	size_t visits;
};

static int check(struct walk *walk, struct node *entry, size_t depth, struct error *err)
{
	const struct tree *tree = walk->tree;
	int links_left = MAX_LINKS_IN_A_PATH;
	int rc = entry->kind == NODE_LINK ? follow(tree, entry, &links_left) : 0;
	if (rc == -EXDEV)
		return refuse(tree, entry, "leads out of the package", err);
	if (rc == -ENOENT)
		return refuse(tree, entry, "leads to no file of the package", err);
	const struct node *node = entry->target ? entry->target : entry;
	for (size_t i = 0; i < depth; i++)
		rc = walk->above[i] == node ? -ELOOP : rc;
	if (rc < 0)
		return refuse(tree, entry, "makes a loop", err);
	if (node->kind == NODE_UNREADABLE)
		return refuse(tree, entry, "is not a file or folder that can be read", err);
	if (depth == TREE_MAX_DEPTH)
		return refuse(tree, entry, "lies too deep", err);
	if (++walk->visits > TREE_MAX_NODES)
		return error_set(err, E2BIG, "with its links, the package has more than %d files",
				 TREE_MAX_NODES);
	walk->above[depth] = node;
	for (size_t i = 0; rc == 0 && i < node->child_count; i++)
		rc = check(walk, node->children[i], depth + 1, err);
	return rc;
}

int tree_find(struct tree *tree, const char *name, struct node **out, struct error *err)
{
	size_t index;
	struct walk walk = { tree, { tree->root } };
	struct node *entry = search(tree->root, slice_of(name), &index);
	int rc = entry ? check(&walk, entry, 1, err) : 0;
	if (rc == 0)
		*out = entry ? node_at(tree->root, index) : NULL;
	return rc;
}

struct node *node_at(const struct node *folder, size_t index)
{
	struct node *node = folder->children[index];
	return node->target ? node->target : node;
}

struct node *node_child(const struct node *folder, const char *name, enum node_kind kind)
{
	size_t index;
	if (!folder || !search(folder, slice_of(name), &index))
		return NULL;
	return node_at(folder, index)->kind == kind ? node_at(folder, index) : NULL;
}
