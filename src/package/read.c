#include "package/read.h"

#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "package/metadata.h"
#include "package/programs.h"
#include "package/submissions.h"
#include "package/test_data.h"
#include "package/tree_load.h"

static char *name_of(const struct tree *tree, const char *path)
{
	const char *whole = tree->folder ? tree->folder : path, *slash = strrchr(whole, '/');
	char *name = xstrdup(slash ? slash + 1 : whole), *ending = strrchr(name, '.');
	if (!tree->folder && ending &&
	    (strcasecmp(ending, ".zip") == 0 || strcasecmp(ending, ".kpp") == 0))
		*ending = '\0';
	return name;
}

/* Refuses a folder whose tests belong to packages, and would be misjudged without their rules. */
static int check_plain_folder(const struct tree *tree, struct error *err)
{
	for (size_t i = 0; i < tree->node_count; i++) {
		const struct node *node = tree->nodes[i];
		if (strcasecmp(node->name, "problem.yaml") != 0 &&
		    strcasecmp(node->name, "problem.yml") != 0)
			continue;
		auto_free char *path = tree_path(tree, node);
		return error_set(err, EINVAL,
				 "it has %s, but a package has problem.yaml at its top", path);
	}
	return 0;
}

int package_read_tree(struct package *package, struct error *err)
{
	struct node *data;
	int rc = metadata_read(package, err);
	if (rc == 0)
		rc = tree_find(&package->tree, "data", &data, err);
	if (rc == 0 && !package->metadata) {
		package->is_plain_folder = !node_child(data, "secret", NODE_FOLDER);
		rc = check_plain_folder(&package->tree, err);
	}
	if (rc == 0)
		rc = test_data_read(package, err);
	if (rc == 0)
		rc = programs_read_validator(package, err);
	if (rc == 0 && !package->is_plain_folder)
		rc = programs_read_includes(package, err);
	return rc < 0 ? rc : submissions_read(package, err);
}

int package_read(struct package *package, const char *path, struct error *err)
{
	*package = (struct package){ 0 };
	tree_init(&package->tree);
	int rc = tree_load(&package->tree, path, err);
	package->name = name_of(&package->tree, path);
	if (rc == 0)
		rc = package_read_tree(package, err);
	return rc < 0 ? error_wrap(err, rc, "%s", path) : 0;
}
