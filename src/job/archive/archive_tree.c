#include "job/archive/archive_tree.h"

#include <string.h>

#include "base/alloc.h"
#include "base/utf8.h"

/* The top folder may yet be stripped. */
#define MAX_NODES (ARCHIVE_MAX_ITEMS + 1)
/* How many path components are followed for one link, which also ends a loop. */
#define MAX_LINK_STEPS 256

void archive_node_free(struct archive_node *node)
{
	free(TAKE_PTR(node->path));
	buf_free(&node->content);
}

void archive_tree_free(struct archive_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++) {
		archive_node_free(tree->nodes[i]);
		free(tree->nodes[i]);
	}
	free(tree->nodes);
	free(tree->stripped_folder);
	*tree = (struct archive_tree){ 0 };
}

/* The index of the first node whose path is not before `path`. */
static size_t place_of(const struct archive_tree *tree, struct slice path)
{
	size_t low = 0;
	for (size_t high = tree->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (strncmp(tree->nodes[middle]->path, path.data, path.len) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct archive_node *find(const struct archive_tree *tree, struct slice path)
{
	size_t at = place_of(tree, path);
	return at < tree->count && slice_is(path, tree->nodes[at]->path) ? tree->nodes[at] : NULL;
}

const struct archive_node *archive_tree_find(const struct archive_tree *tree, struct slice path)
{
	return find(tree, path);
}

static int too_many_items(struct error *err)
{
	return error_set(err, E2BIG, "the archive has more than %d files and folders",
			 ARCHIVE_MAX_ITEMS);
}

static int insert(struct archive_tree *tree, struct archive_node *node, struct error *err)
{
	if (tree->count == MAX_NODES)
		return too_many_items(err);
	if (!tree->nodes)
		tree->nodes = xcalloc(MAX_NODES, sizeof(struct archive_node *));
	size_t at = place_of(tree, slice_of(node->path));
	memmove(tree->nodes + at + 1, tree->nodes + at,
		(tree->count++ - at) * sizeof(struct archive_node *));
	tree->nodes[at] = xcalloc(1, sizeof(*node));
	*tree->nodes[at] = *node;
	*node = (struct archive_node){ 0 };
	return 0;
}

static int add_folders_above(struct archive_tree *tree, const char *path, struct error *err)
{
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		struct slice above = { path, (size_t)(slash - path) };
		const struct archive_node *known = find(tree, above);
		if (known && !S_ISDIR(known->mode))
			return error_set(err, EINVAL, "it is below \"%s\", which is a %s",
					 utf8_excerpt(above).text,
					 S_ISLNK(known->mode) ? "link" : "file");
		if (known)
			continue;
		CLEANUP(archive_node_free)
		struct archive_node folder = { slice_dup(above), S_IFDIR | 0755 };
		int r = insert(tree, &folder, err);
		if (r < 0)
			return r;
	}
	return 0;
}

int archive_tree_add(struct archive_tree *tree, struct archive_node *node, struct error *err)
{
	int r = add_folders_above(tree, node->path, err);
	if (r < 0)
		return r;
	struct archive_node *earlier = find(tree, slice_of(node->path));
	if (!earlier)
		return insert(tree, node, err);
	if (S_ISDIR(earlier->mode) != S_ISDIR(node->mode))
		return error_set(err, EINVAL, "the path is both a folder and a %s",
				 S_ISLNK(earlier->mode) || S_ISLNK(node->mode) ? "link" : "file");
	archive_node_free(earlier);
	*earlier = *node;
	*node = (struct archive_node){ 0 };
	return 0;
}

static void strip_top_folder(struct archive_tree *tree)
{
	struct archive_node *top = tree->nodes[0];
	size_t len = strlen(top->path);
	if (!S_ISDIR(top->mode))
		return;
	for (size_t i = 1; i < tree->count; i++) {
		const char *path = tree->nodes[i]->path;
		if (strncmp(path, top->path, len) != 0 || path[len] != '/')
			return;
	}
	tree->stripped_folder = top->path;
	free(top);
	tree->count--;
	for (size_t i = 0; i < tree->count; i++) {
		tree->nodes[i] = tree->nodes[i + 1];
		char *path = tree->nodes[i]->path;
		memmove(path, path + len + 1, strlen(path + len + 1) + 1);
	}
}

static void drop_last_component(struct buf *path)
{
	const char *slash = strrchr(buf_text(path), '/');
	buf_truncate(path, slash ? (size_t)(slash - path->data) : 0);
}

/*
 * Follows a link as the kernel would. A component that the archive lacks is taken for a folder,
 * since the request's files or the build may make it one. -EXDEV if it leads out, or -ELOOP.
 */
static int check_link(const struct archive_tree *tree, const struct archive_node *link)
{
	auto_buf struct buf reached = { 0 };
	buf_add_text(&reached, link->path);
	/* What is left to read of each link's target, the innermost last. */
	struct slice targets[MAX_LINK_STEPS];
	size_t depth = 0;
	for (int step = 0; step < MAX_LINK_STEPS; step++) {
		const struct archive_node *node =
			reached.len ? find(tree, buf_slice(&reached)) : NULL;
		if (node && S_ISLNK(node->mode)) {
			targets[depth++] = buf_slice(&node->content);
			drop_last_component(&reached);
			if (node->content.data[0] == '/')
				return -EXDEV;
		}
		struct slice part = { 0 };
		while (depth && !slice_split(&targets[depth - 1], '/', &part))
			depth--;
		if (!depth)
			return 0;
		if (slice_is(part, "..") && !reached.len)
			return -EXDEV;
		if (slice_is(part, ".."))
			drop_last_component(&reached);
		else if (part.len && !slice_is(part, "."))
			buf_printf(&reached, "%s%.*s", reached.len ? "/" : "", SLICE_ARGS(part));
	}
	return -ELOOP;
}

int archive_tree_finish(struct archive_tree *tree, bool keep_top_folder, struct error *err)
{
	bool only_folders = true;
	for (size_t i = 0; i < tree->count; i++)
		only_folders &= S_ISDIR(tree->nodes[i]->mode);
	if (only_folders)
		return error_set(err, EINVAL, "the archive is empty: it holds no file");
	if (!keep_top_folder)
		strip_top_folder(tree);
	if (tree->count > ARCHIVE_MAX_ITEMS)
		return too_many_items(err);
	for (size_t i = 0; i < tree->count; i++) {
		const struct archive_node *node = tree->nodes[i];
		int r = S_ISLNK(node->mode) ? check_link(tree, node) : 0;
		if (r < 0)
			return error_set(err, EINVAL, "entry \"%s\": the link to \"%s\" %s",
					 utf8_excerpt(slice_of(node->path)).text,
					 utf8_excerpt(buf_slice(&node->content)).text,
					 r == -ELOOP
						 ? "goes round in a loop, or through too many links"
						 : "leads out of the work folder");
	}
	return 0;
}
