#include "job/group_tree.h"

#include "base/alloc.h"
#include "base/utf8.h"

void group_tree_free(struct group_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++) {
		free(tree->groups[i].name);
		free(tree->groups[i].members);
	}
	free(tree->groups);
	*tree = (struct group_tree){ 0 };
}

size_t group_tree_find(const struct group_tree *tree, struct slice name)
{
	size_t index = 0;
	while (index < tree->count && !slice_is(name, tree->groups[index].name))
		index++;
	return index;
}

static void add_member(struct group_node *group, struct group_member member)
{
	group->members = xreallocarray(group->members, group->member_count + 1, sizeof(member));
	group->members[group->member_count++] = member;
}

static void add_group(struct group_tree *tree, struct slice name, size_t parent)
{
	static const struct spec_group default_rules;
	tree->groups = xreallocarray(tree->groups, tree->count + 1, sizeof(*tree->groups));
	tree->groups[tree->count] = (struct group_node){ slice_dup(name), &default_rules, parent };
	if (tree->count != GROUP_TREE_ROOT)
		add_member(&tree->groups[parent], (struct group_member){ true, tree->count });
	tree->count++;
}

/* Adds the group of this name and those above it, as far as they are new. */
static int add_path(struct group_tree *tree, struct slice name, size_t *out, struct error *err)
{
	if (name.len > SPEC_MAX_NAME_BYTES)
		return error_set(err, E2BIG, "it has %zu bytes; the limit is %d", name.len,
				 SPEC_MAX_NAME_BYTES);
	size_t group = GROUP_TREE_ROOT, depth = 0;
	struct slice rest = name, part;
	while (slice_split(&rest, '/', &part)) {
		if (!part.len || slice_ends_with(name, "/"))
			return error_set(err, EINVAL, "a / must stand between two names");
		if (++depth > GROUP_MAX_DEPTH)
			return error_set(err, E2BIG, "groups nest at most %d deep",
					 GROUP_MAX_DEPTH);
		struct slice path = { name.data, (size_t)(part.data - name.data) + part.len };
		size_t parent = group;
		group = group_tree_find(tree, path);
		if (group > SPEC_MAX_GROUPS)
			return error_set(err, E2BIG, "there are more than %d groups",
					 SPEC_MAX_GROUPS);
		if (group == tree->count)
			add_group(tree, path, parent);
	}
	*out = group;
	return 0;
}

static size_t depth_of(const struct group_tree *tree, size_t group)
{
	size_t depth = 0;
	for (; group != GROUP_TREE_ROOT; group = tree->groups[group].parent)
		depth++;
	return depth;
}

/* Neither lies within the other, and where their paths part, that of `first` is the earlier. */
static bool ends_before(const struct group_tree *tree, size_t first, size_t second)
{
	while (depth_of(tree, first) > depth_of(tree, second))
		first = tree->groups[first].parent;
	while (depth_of(tree, second) > depth_of(tree, first))
		second = tree->groups[second].parent;
	while (tree->groups[first].parent != tree->groups[second].parent) {
		first = tree->groups[first].parent;
		second = tree->groups[second].parent;
	}
	return first < second;
}

static int attach_rules(struct group_tree *tree, const struct spec_group *rules, struct error *err)
{
	size_t group = group_tree_find(tree, slice_of(rules->name));
	if (group == tree->count)
		return error_set(err, EINVAL, "no test is in this group");
	tree->groups[group].rules = rules;
	for (size_t i = 0; i < rules->required.count; i++) {
		struct slice name = slice_of(rules->required.items[i]);
		size_t required = group_tree_find(tree, name);
		if (required == tree->count)
			return error_set(err, EINVAL, "it requires \"%s\", and no test is in that",
					 utf8_excerpt(name).text);
		if (!ends_before(tree, required, group))
			return error_set(err, EINVAL,
					 "it requires \"%s\", whose tests must then come before "
					 "its own",
					 utf8_excerpt(name).text);
	}
	return 0;
}

int group_tree_build(const struct job_spec *spec, struct group_tree *out, struct error *err)
{
	add_group(out, SLICE(""), GROUP_TREE_ROOT);
	for (size_t i = 0; i < spec->tests.count; i++) {
		size_t group = GROUP_TREE_ROOT;
		int r = add_path(out, slice_of(spec->tests.items[i].group), &group, err);
		if (r < 0)
			return error_wrap(err, r, "tests[%zu].group", i);
		add_member(&out->groups[group], (struct group_member){ false, i });
	}
	for (size_t i = 0; i < spec->groups.count; i++) {
		const struct spec_group *rules = &spec->groups.items[i];
		int r = attach_rules(out, rules, err);
		if (r < 0)
			return error_wrap(err, r, "groups[\"%s\"]",
					  utf8_excerpt(slice_of(rules->name)).text);
	}
	return 0;
}
