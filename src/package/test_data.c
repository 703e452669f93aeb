#include "package/test_data.h"

#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "package/grading.h"
#include "package/yaml_values.h"

#define MAX_TESTS 5000
#define MAX_GROUPS 500
/* As in a request. */
#define MAX_FILES_OF_ALL_TESTS 2048

static const char group_keys[] =
	" on_reject grading grader_flags input_validator_flags output_validator_flags accept_score"
	" reject_score range max_score score_aggregation require_pass args input_validator_args"
	" output_validator_args static_validation_score static_validator_args input_visualizer_args"
	" output_visualizer_args full_feedback scoring ";
static const char test_keys[] =
	" args input_validator_args output_validator_args input_visualizer_args"
	" output_visualizer_args full_feedback hint description ";

/* A test or a subfolder. The format orders the two together, by this name. */
struct item {
	char *name;
	struct node *node;
};

struct items {
	struct item *items;
	size_t count;
};

struct scan {
	struct package *package;
	size_t files_of_all_tests;
};

static void items_free(struct items *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i].name);
	free(list->items);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct item *)a)->name, ((const struct item *)b)->name);
}

static int in_natural_order(const void *a, const void *b)
{
	return strverscmp(((const struct item *)a)->name, ((const struct item *)b)->name);
}

static char *join(const char *folder, const char *name)
{
	return xasprintf("%s%s%s", folder, *folder ? "/" : "", name);
}

static struct node *sibling(const struct node *folder, const char *stem, const char *ending,
			    enum node_kind kind)
{
	auto_free char *name = xasprintf("%s%s", stem, ending);
	return node_child(folder, name, kind);
}

static struct node *answer_of(const struct node *folder, const char *stem)
{
	static const char *const endings[] = { ".ans", ".ANS", ".out", ".OUT" };
	struct node *answer = NULL;
	for (size_t i = 0; !answer && i < ARRAY_SIZE(endings); i++)
		answer = sibling(folder, stem, endings[i], NODE_FILE);
	return answer;
}

/* The nearest group whose settings have the key, or NULL. */
static const struct package_group *inherited(const struct package_group *group, const char *key,
					     const char *older_key)
{
	while (group && !cJSON_HasObjectItem(group->settings, key) &&
	       !cJSON_HasObjectItem(group->settings, older_key))
		group = group->parent;
	return group;
}

static int read_words(const struct package_test *test, const cJSON *own, const char *key,
		      const char *older_key, struct strv *out, struct error *err)
{
	if (cJSON_HasObjectItem(own, key))
		return yaml_get_words(own, key, out, err);
	const struct package_group *group = inherited(test->group, key, older_key);
	if (!group)
		return 0;
	const char *used = json_get(group->settings, key) ? key : older_key;
	/* The older form may also be {name, flags}. */
	const cJSON *value = json_get(group->settings, used);
	int rc = json_get(value, "name") ? yaml_get_words(value, "flags", out, err)
					 : yaml_get_words(group->settings, used, out, err);
	return rc < 0 ? error_wrap(err, rc, "%s", group->settings_path) : 0;
}

static int read_arguments(struct package *package, struct package_test *test,
			  const struct node *file, struct error *err)
{
	auto_json cJSON *own = NULL;
	int rc = file && !package->is_legacy ? yaml_read_file(package, file, &own, err) : 0;
	auto_free char *path = own ? tree_path(&package->tree, file) : NULL;
	yaml_warn_of_unknown_keys(package, path, own, test_keys);
	if (rc == 0)
		rc = read_words(test, own, "args", "args", &test->args, err);
	if (rc == 0)
		rc = yaml_get_words(package->metadata, "validator_flags", &test->validator_args,
				    err);
	if (rc == 0)
		rc = read_words(test, own, "output_validator_args", "output_validator_flags",
				&test->validator_args, err);
	return rc;
}

static int add_test(struct scan *scan, struct package_group *group, const struct node *folder,
		    const struct item *item, const char *name, struct error *err)
{
	struct package *package = scan->package;
	if (package->test_count == MAX_TESTS)
		return error_set(err, E2BIG, "there are more than %d tests", MAX_TESTS);
	package->tests =
		xreallocarray(package->tests, package->test_count + 1, sizeof(*package->tests));
	struct package_test *test = &package->tests[package->test_count++];
	*test = (struct package_test){ xstrdup(name), group, item->node,
				       answer_of(folder, item->name) };
	group->test_count++;
	if (!test->answer && !package->is_interactive)
		return error_set(err, ENOENT, "it has no %s.ans or %s.out", item->name, item->name);
	if (!test->answer) {
		package_warn(package, "a test without an answer file gets an empty one");
		test->answer = tree_add_loose_file(&package->tree, "", &(struct buf){ 0 });
	}
	package_add_content(package, test->input);
	package_add_content(package, test->answer);

	const struct node *files = sibling(folder, item->name, ".files", NODE_FOLDER);
	int rc = files ? package_files_add_folder(&test->files, files, "", err) : 0;
	if (rc < 0)
		return rc;
	scan->files_of_all_tests += test->files.paths.count;
	if (scan->files_of_all_tests > MAX_FILES_OF_ALL_TESTS)
		return error_set(err, E2BIG, "the tests' .files folders hold more than %d files",
				 MAX_FILES_OF_ALL_TESTS);
	for (size_t i = 0; i < test->files.paths.count; i++)
		package_add_content(package, test->files.nodes[i]);
	return read_arguments(package, test, sibling(folder, item->name, ".yaml", NODE_FILE), err);
}

static const struct node *settings_file(struct package *package, const struct node *folder)
{
	const char *name = package->is_legacy ? "testdata.yaml" : "test_group.yaml";
	const char *other = package->is_legacy ? "test_group.yaml" : "testdata.yaml";
	const struct node *file = node_child(folder, name, NODE_FILE);
	if (file || !node_child(folder, other, NODE_FILE))
		return file;
	package_warn(package, "%s is read, though this format calls it %s", other, name);
	return node_child(folder, other, NODE_FILE);
}

static int add_group(struct package *package, struct package_group **group, const char *name,
		     const struct node *file, struct error *err)
{
	if (package->group_count == MAX_GROUPS)
		return error_set(err, E2BIG, "there are more than %d groups", MAX_GROUPS);
	struct package_group *added = xcalloc(1, sizeof(*added));
	*added = (struct package_group){ .name = xstrdup(name), .parent = *group };
	package->groups = xreallocarray(package->groups, package->group_count + 1,
					sizeof(struct package_group *));
	*group = package->groups[package->group_count++] = added;
	added->settings_path = file ? tree_path(&package->tree, file) : join("data", name);
	int rc = file ? yaml_read_file(package, file, &added->settings, err) : 0;
	yaml_warn_of_unknown_keys(package, added->settings_path, added->settings, group_keys);
	return rc;
}

/* Takes back the last group, in which no test was found. */
static void drop_group(struct package *package)
{
	struct package_group *group = package->groups[--package->group_count];
	if (group->settings && strcmp(group->name, "sample") != 0)
		package_warn(package, "the group %s has no test, and is left out", group->name);
	package_group_free(group);
}

static bool is_judged_folder(struct package *package, const char *path, const char *name)
{
	if (slice_ends_with(slice_of(name), ".files"))
		return false;
	if (package->is_plain_folder || *path || strcasecmp(name, "sample") == 0 ||
	    strcasecmp(name, "secret") == 0)
		return true;
	if (!strstr(name, "valid_") && strcmp(name, "bad") != 0)
		package_warn(package, "data/%s is neither sample nor secret, and is left out",
			     name);
	return false;
}

static void list_items(struct package *package, const struct node *folder, const char *path,
		       struct items *out)
{
	const char *first_lone_answer = NULL;
	size_t lone_answers = 0;
	out->items = xcalloc(folder->child_count + 1, sizeof(*out->items));
	for (size_t i = 0; i < folder->child_count; i++) {
		const char *name = folder->children[i]->name, *ending = strrchr(name, '.');
		struct node *node = node_at(folder, i);
		if (node->kind == NODE_FOLDER && is_judged_folder(package, path, name))
			out->items[out->count++] = (struct item){ xstrdup(name), node };
		if (node->kind == NODE_FOLDER || !ending)
			continue;
		auto_free char *stem = slice_dup((struct slice){ name, (size_t)(ending - name) });
		if (strcasecmp(ending, ".in") == 0)
			out->items[out->count++] = (struct item){ TAKE_PTR(stem), node };
		else if (answer_of(folder, stem) == node && strcmp(name, "a.out") != 0 &&
			 !sibling(folder, stem, ".in", NODE_FILE) &&
			 !sibling(folder, stem, ".IN", NODE_FILE) && lone_answers++ == 0)
			first_lone_answer = name;
	}
	if (lone_answers)
		package_warn(package,
			     "%s%s%s has no .in file, and is left out (%zu such in its folder)",
			     path, *path ? "/" : "", first_lone_answer, lone_answers);
	qsort(out->items, out->count, sizeof(*out->items),
	      package->is_plain_folder ? in_natural_order : by_name);
}

static int read_folder(struct scan *scan, struct package_group *group, const struct node *folder,
		       const char *path, struct error *err)
{
	struct package *package = scan->package;
	const struct node *file = settings_file(package, folder);
	/* Since 2025-09, a folder below secret/ is a group only if it has settings. */
	bool is_group = !group || file ||
			(!package->is_plain_folder && (package->is_legacy || !strchr(path, '/')));
	size_t tests_before = package->test_count;
	int rc = is_group ? add_group(package, &group, path, file, err) : 0;
	CLEANUP(items_free) struct items list = { 0 };
	list_items(package, folder, path, &list);
	for (size_t i = 0; rc == 0 && i < list.count; i++) {
		const struct item *item = &list.items[i];
		auto_free char *name = join(path, item->name);
		if (item->node->kind == NODE_FOLDER)
			rc = read_folder(scan, group, item->node, name, err);
		else if ((rc = add_test(scan, group, folder, item, name, err)) < 0)
			error_prefix(err, "the test %s", name);
	}
	if (rc == 0 && is_group && package->test_count == tests_before)
		drop_group(package);
	return rc;
}

int test_data_read(struct package *package, struct error *err)
{
	struct tree *tree = &package->tree;
	struct node *data = tree->root, *checked;
	int rc = package->is_plain_folder ? 0 : tree_find(tree, "data", &data, err);
	for (size_t i = 0; rc == 0 && package->is_plain_folder && i < tree->root->child_count; i++)
		rc = tree_find(tree, tree->root->children[i]->name, &checked, err);
	if (rc == 0 && data)
		rc = read_folder(&(struct scan){ package }, NULL, data, "", err);
	if (rc == 0 && package->test_count == 0)
		return error_set(err, ENOENT, "%s no NAME.in with a NAME.ans or NAME.out",
				 package->is_plain_folder ? "it has no problem.yaml, and"
							  : "data/sample and data/secret hold");
	return rc < 0 ? rc : grading_read(package, err);
}
