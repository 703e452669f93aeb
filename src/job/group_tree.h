/* A spec's tests and groups as a tree. Members stand in the order of their first test. */
#pragma once

#include "base/error.h"
#include "job/spec.h"

#define GROUP_MAX_DEPTH 16
#define GROUP_TREE_ROOT 0

struct group_member {
	bool is_group;
	/* Among the tree's groups, or the spec's tests. */
	size_t index;
};

struct group_node {
	char *name;
	/* Never NULL. */
	const struct spec_group *rules;
	/* The root is its own parent. */
	size_t parent;
	struct group_member *members;
	size_t member_count;
};

/* Starts zeroed, and borrows from the spec. */
struct group_tree {
	struct group_node *groups;
	size_t count;
};

/*
 * -EINVAL or -E2BIG, with the field, for a bad name, a group without tests, or one that requires a
 * group which does not end before it starts. Free the tree whatever the outcome.
 */
int group_tree_build(const struct job_spec *spec, struct group_tree *out, struct error *err);
void group_tree_free(struct group_tree *tree);
#define auto_group_tree CLEANUP(group_tree_free)

/* A group's index, or the tree's count if there is none of that name. */
size_t group_tree_find(const struct group_tree *tree, struct slice name);
