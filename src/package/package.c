#include "package/package.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"

#define MAX_WARNINGS 40
/* As in a request. */
#define MAX_FILES 256

void package_warn(struct package *package, const char *format, ...)
{
	struct error text;
	va_list args;
	va_start(args, format);
	vsnprintf(text.message, sizeof(text.message), format, args);
	va_end(args);
	if (package->warnings.count > MAX_WARNINGS ||
	    strv_contains(&package->warnings, text.message))
		return;
	bool is_full = package->warnings.count == MAX_WARNINGS;
	strv_add(&package->warnings, is_full ? "further warnings are left out" : text.message);
}

void package_add_content(struct package *package, struct node *file)
{
	if (file->is_listed)
		return;
	file->is_listed = true;
	package->contents =
		xreallocarray(package->contents, package->content_count + 1, sizeof(struct node *));
	package->contents[package->content_count++] = file;
}

void package_files_add(struct package_files *files, const char *path, struct node *file)
{
	files->nodes = xreallocarray(files->nodes, files->paths.count + 1, sizeof(struct node *));
	files->nodes[files->paths.count] = file;
	strv_add(&files->paths, path);
}

int package_files_add_folder(struct package_files *files, const struct node *folder,
			     const char *prefix, struct error *err)
{
	int rc = 0;
	for (size_t i = 0; rc == 0 && i < folder->child_count; i++) {
		struct node *node = node_at(folder, i);
		auto_free char *path = xasprintf("%s%s%s", prefix, folder->children[i]->name,
						 node->kind == NODE_FOLDER ? "/" : "");
		if (node->kind == NODE_FOLDER)
			rc = package_files_add_folder(files, node, path, err);
		else if (files->paths.count == MAX_FILES)
			rc = error_set(err, E2BIG, "it holds more than %d files", MAX_FILES);
		else
			package_files_add(files, path, node);
	}
	return rc;
}

static void package_files_free(struct package_files *files)
{
	strv_free(&files->paths);
	free(files->nodes);
}

static void program_free(struct package_program *program)
{
	package_files_free(&program->files);
	free(program->language);
	free(program->entry);
}

void package_group_free(struct package_group *group)
{
	free(group->name);
	json_free(&group->settings);
	free(group->settings_path);
	strv_free(&group->required_groups);
	free(group);
}

static void free_test_data(struct package *package)
{
	for (size_t i = 0; i < package->group_count; i++)
		package_group_free(package->groups[i]);
	free(package->groups);
	for (size_t i = 0; i < package->test_count; i++) {
		free(package->tests[i].name);
		package_files_free(&package->tests[i].files);
		strv_free(&package->tests[i].args);
		strv_free(&package->tests[i].validator_args);
	}
	free(package->tests);
}

void package_free(struct package *package)
{
	free_test_data(package);
	program_free(&package->validator);
	for (size_t i = 0; i < package->include_count; i++) {
		free(package->includes[i].language);
		package_files_free(&package->includes[i].files);
	}
	free(package->includes);
	for (size_t i = 0; i < package->submission_count; i++) {
		free(package->submissions[i].name);
		program_free(&package->submissions[i].program);
	}
	free(package->submissions);
	for (size_t i = 0; i < package->rule_count; i++) {
		strv_free(&package->rules[i].submissions);
		strv_free(&package->rules[i].tests);
		free(package->rules[i].message);
	}
	free(package->rules);
	free(package->contents);
	strv_free(&package->languages);
	strv_free(&package->warnings);
	json_free(&package->metadata);
	free(package->name);
	tree_free(&package->tree);
}
