#include "package/programs.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/utf8.h"
#include "package/content.h"
#include "package/language.h"

#define MAX_INCLUDED_LANGUAGES 64
/* For the sources of the validator and of include/ together, which may all stay in memory. */
#define MAX_SOURCE_BYTES (64 * MIB)

int programs_list_files(struct node *node, const char *name, struct package_files *out,
			struct error *err)
{
	if (node->kind == NODE_FOLDER)
		return package_files_add_folder(out, node, "", err);
	package_files_add(out, name, node);
	return 0;
}

static bool is_script(const char *path)
{
	return strcmp(path, "build") == 0 || strcmp(path, "run") == 0;
}

/* The server does this to a source in a request, but leaves a blob's bytes as they are. */
static void clean_source(struct buf *text)
{
	if (!utf8_valid(buf_slice(text)))
		return;
	if (slice_starts_with(buf_slice(text), UTF8_BOM))
		buf_consume(text, strlen(UTF8_BOM));
	size_t kept = 0;
	for (size_t i = 0; i < text->len; i++)
		if (text->data[i] != '\r' || text->data[i + 1] != '\n')
			text->data[kept++] = text->data[i];
	buf_truncate(text, kept);
}

/* Replaces constants, cleans the sources, and makes each file part of the stored problem. */
static int take_files(struct package *package, struct package_files *files, struct error *err)
{
	for (size_t i = 0; i < files->paths.count; i++) {
		const char *path = files->paths.items[i];
		struct node **file = &files->nodes[i];
		auto_buf struct buf before = { 0 };
		auto_buf struct buf after = { 0 };
		if ((*file)->size <= PROGRAM_MAX_FILE_BYTES &&
		    (content_load(&package->tree, *file, PROGRAM_MAX_FILE_BYTES, &before, err) <
			     0 ||
		     content_load_with_constants(package, *file, PROGRAM_MAX_FILE_BYTES, &after,
						 err) < 0))
			return -EIO;
		if (is_script(path) || language_of_path(path))
			clean_source(&after);
		package->source_bytes += MAX(before.len, after.len);
		if (package->source_bytes > MAX_SOURCE_BYTES)
			return error_set(err, EFBIG,
					 "the package's programs are larger than %zu MiB",
					 MAX_SOURCE_BYTES / MIB);
		if (!slice_equal(buf_slice(&before), buf_slice(&after)))
			*file = tree_add_loose_file(&package->tree, path, &after);
		package_add_content(package, *file);
	}
	return 0;
}

/*
 * Scripts may call any tool, but a sandbox has one language's. Take that of the sources beside
 * them, where a compiler goes before an interpreter; else one that they name.
 */
static int choose_script_language(struct package *package, struct error *err)
{
	struct package_program *program = &package->validator;
	auto_buf struct buf scripts = { 0 };
	const char *language = NULL;
	for (size_t i = 0; i < program->files.paths.count; i++) {
		const char *path = program->files.paths.items[i], *code = language_of_path(path);
		const struct node *file = program->files.nodes[i];
		if (code && (strcmp(code, "c") == 0 || strcmp(code, "cpp") == 0))
			language = "cpp";
		else if (code && !language && strcmp(code, "bash") != 0)
			language = code;
		if (is_script(path) && file->size <= PROGRAM_MAX_FILE_BYTES &&
		    content_load(&package->tree, file, PROGRAM_MAX_FILE_BYTES, &scripts, err) < 0)
			return -EIO;
	}
	if (!language && strstr(buf_text(&scripts), "python"))
		language = "python3";
	if (!language && (strstr(buf_text(&scripts), "c++ ") ||
			  strstr(buf_text(&scripts), "g++ ") || strstr(buf_text(&scripts), "cc ")))
		language = "cpp";
	program->language = xstrdup(language ? language : "bash");
	return 0;
}

/*
 * In `legacy`, each source or folder in the validators' folder is a program. Later the folder is
 * the program itself, though many packages still have one more folder inside.
 */
static int list_validator_files(struct package *package, const struct node *folder,
				bool holds_programs, struct error *err)
{
	size_t sources = 0, folders = 0;
	const struct node *inner = NULL;
	for (size_t i = 0; i < folder->child_count; i++) {
		const char *name = folder->children[i]->name;
		if (node_at(folder, i)->kind == NODE_FOLDER) {
			inner = node_at(folder, i);
			folders++;
		} else if (is_script(name) || language_of_path(name)) {
			holds_programs &= !is_script(name);
			sources++;
		}
	}
	if (holds_programs && sources + folders > 1)
		return error_set(err, ENOTSUP,
				 "several output validators are not supported; the files of one "
				 "go into a folder of their own");
	return package_files_add_folder(&package->validator.files,
					sources == 0 && folders == 1 ? inner : folder, "", err);
}

static int read_validator(struct package *package, const struct node *folder, bool holds_programs,
			  struct error *err)
{
	struct package_program *program = &package->validator;
	int rc = list_validator_files(package, folder, holds_programs, err);
	if (rc == 0)
		rc = take_files(package, &program->files, err);
	if (rc < 0)
		return rc;
	program->has_build_script = strv_contains(&program->files.paths, "build");
	program->has_run_script = strv_contains(&program->files.paths, "run");
	if (program->has_build_script || program->has_run_script)
		return choose_script_language(package, err);
	rc = language_detect(&package->tree, program, err);
	if (rc == 0 && !program->language)
		return error_set(err, EINVAL,
				 "its files are not in one language, and it has no "
				 "build or run script");
	return rc;
}

int programs_read_validator(struct package *package, struct error *err)
{
	const char *name = "output_validator";
	struct node *folder;
	int rc = tree_find(&package->tree, name, &folder, err);
	bool holds_programs = rc == 0 && (!folder || !folder->child_count);
	if (holds_programs)
		rc = tree_find(&package->tree, name = "output_validators", &folder, err);
	if (rc < 0)
		return rc;
	auto_buf struct buf validation = { 0 };
	if (json_get(package->metadata, "validation"))
		json_print(&validation, json_get(package->metadata, "validation"));
	bool is_needed = package->is_interactive || strcasestr(buf_text(&validation), "custom");
	if (!folder || !folder->child_count)
		return is_needed ? error_set(err, ENOENT,
					     "problem.yaml asks for an output validator, but there "
					     "is none")
				 : 0;
	if (!is_needed && package->is_legacy && holds_programs) {
		package_warn(package,
			     "%s is not used, as problem.yaml lacks \"validation: custom\"", name);
		return 0;
	}
	rc = read_validator(package, folder, holds_programs, err);
	return rc < 0 ? error_wrap(err, rc, "%s", name) : 0;
}

int programs_read_includes(struct package *package, struct error *err)
{
	struct node *folder;
	int rc = tree_find(&package->tree, "include", &folder, err);
	if (rc < 0 || !folder)
		return rc;
	if (folder->child_count > MAX_INCLUDED_LANGUAGES)
		return error_set(err, E2BIG, "include holds more than %d languages",
				 MAX_INCLUDED_LANGUAGES);
	package->includes = xcalloc(folder->child_count + 1, sizeof(*package->includes));
	for (size_t i = 0; i < folder->child_count; i++) {
		const char *name = folder->children[i]->name;
		if (node_at(folder, i)->kind != NODE_FOLDER) {
			package_warn(package,
				     "include/%s is in no language's folder, and is left out",
				     name);
			continue;
		}
		struct package_include *include = &package->includes[package->include_count++];
		include->language = xstrdup(name);
		rc = package_files_add_folder(&include->files, node_at(folder, i), "", err);
		if (rc == 0)
			rc = take_files(package, &include->files, err);
		if (rc < 0)
			return error_wrap(err, rc, "include/%s", name);
	}
	return 0;
}
