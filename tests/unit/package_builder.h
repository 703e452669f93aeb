/* Makes a package in memory from one text, for the unit test and the fuzzer. */
#pragma once

#include <string.h>

#include "package/read.h"

/* Each entry starts with '@'. It is "@PATH\nCONTENT", or "@PATH>TARGET" for a link. */
static int package_from_text(struct package *package, struct slice text, struct error *err)
{
	*package = (struct package){ 0 };
	tree_init(&package->tree);
	for (struct slice entry; slice_split(&text, '@', &entry);) {
		struct slice line = { 0 }, path = { 0 };
		slice_split(&entry, '\n', &line);
		bool is_link = slice_contains(line, '>');
		slice_split(&line, '>', &path);
		struct node *node;
		int rc =
			tree_add(&package->tree, path, is_link ? NODE_LINK : NODE_FILE, &node, err);
		if (rc < 0)
			return rc;
		if (!node)
			continue;
		buf_add_slice(&node->bytes, is_link ? line : entry);
		node->place = PLACE_MEMORY;
		node->size = node->bytes.len;
	}
	return package_read_tree(package, err);
}
