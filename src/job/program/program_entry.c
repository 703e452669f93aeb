#include "job/program/program_entry.h"

#include <string.h>

#include "base/alloc.h"
#include "config/command.h"
#include "job/program/program_commands.h"
#include "job/program/program_files.h"
#include "job/program/source.h"

static bool names_entry(const char *compile_command, const char *run_command)
{
	return command_has_placeholder(compile_command, PLACEHOLDER_ENTRY) ||
	       command_has_placeholder(run_command, PLACEHOLDER_ENTRY);
}

/* The first of the language's commands is the one that reads the source. */
static bool names_filename(const struct job_spec *spec, const struct language *language)
{
	bool replaced = *language->compile_command ? spec->compile_command : spec->run_command;
	return !replaced && !names_entry(language->compile_command, language->run_command);
}

static bool needs_entry(const struct job_spec *spec, const struct language *language)
{
	return names_filename(spec, language) ||
	       names_entry(program_compile_command(spec, language),
			   program_run_command(spec, language));
}

/* The files that the work folder will have. */
struct listing {
	const struct spec_files *files;
	struct strv paths;
	/* The archive's one top folder, if that was taken off its paths. */
	char *stripped_folder;
};

static void listing_free(struct listing *listing)
{
	strv_free(&listing->paths);
	free(TAKE_PTR(listing->stripped_folder));
}

static int list_item(void *context, const struct archive_item *item, UNUSED struct error *err)
{
	struct listing *listing = context;
	if (item->stripped_folder && !listing->stripped_folder)
		listing->stripped_folder = xstrdup(item->stripped_folder);
	if (!S_ISDIR(item->mode) && program_check_clash(listing->files, item->path, "", NULL) == 0)
		strv_add(&listing->paths, item->path);
	return 0;
}

static int list_files(const struct job_spec *spec, const struct language *language,
		      struct listing *out, struct error *err)
{
	listing_free(out);
	out->files = &spec->files;
	for (size_t i = 0; i < spec->files.count; i++)
		strv_add(&out->paths, spec->files.items[i].path);
	int r = spec->archive.len ? program_walk_archive(spec, language, list_item, out, err) : 0;
	return r < 0 ? error_wrap(err, r, "archive") : 0;
}

/* An entry such as src/main.py shows that an archive of just src/ was meant to keep that folder. */
static bool entry_is_in_stripped_folder(const struct job_spec *spec, const struct listing *listing)
{
	struct slice rest = slice_of(spec->entry);
	return listing->stripped_folder && slice_consume(&rest, listing->stripped_folder) &&
	       slice_starts_with(rest, "/");
}

static int check_entry(struct job_spec *spec, const struct language *language,
		       struct listing *listing, struct error *err)
{
	if (!strv_contains(&listing->paths, spec->entry) &&
	    entry_is_in_stripped_folder(spec, listing)) {
		spec->archive_keeps_top_folder = true;
		int r = list_files(spec, language, listing, err);
		if (r < 0)
			return r;
	}
	if (!strv_contains(&listing->paths, spec->entry))
		return error_set(err, EINVAL, "entry is \"%s\", but the program has no such file",
				 spec->entry);
	return 0;
}

static size_t depth_of(const char *path)
{
	size_t depth = 0;
	for (; (path = strchr(path, '/')); path++)
		depth++;
	return depth;
}

static bool is_called_main(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;
	const char *dot = strrchr(name, '.');
	return dot && slice_is_nocase((struct slice){ name, (size_t)(dot - name) }, "main");
}

/* The source file called main that is nearest to the top; NULL if there is none, or a tie. */
static const char *find_main(const struct strv *sources)
{
	const char *best = NULL;
	size_t best_depth = SIZE_MAX;
	for (size_t i = 0; i < sources->count; i++) {
		size_t depth = depth_of(sources->items[i]);
		if (!is_called_main(sources->items[i]) || depth > best_depth)
			continue;
		best = depth < best_depth ? sources->items[i] : NULL;
		best_depth = depth;
	}
	return best;
}

static struct spec_file *find_file(const struct spec_files *files, const char *path)
{
	for (size_t i = 0; i < files->count; i++)
		if (strcmp(files->items[i].path, path) == 0)
			return &files->items[i];
	return NULL;
}

static int give_entry_the_filename(struct job_spec *spec, const struct language *language,
				   struct error *err)
{
	struct spec_file *file = find_file(&spec->files, spec->entry);
	if (!file)
		return error_set(err, EINVAL,
				 "the commands of %s cannot name an entry, so the archive's main "
				 "file must be %s",
				 language->id, language->filename);
	int r = program_check_clash(&spec->files, language->filename, "files: the entry point",
				    err);
	if (r < 0)
		return r;
	free(file->path);
	free(spec->entry);
	file->path = xstrdup(language->filename);
	spec->entry = xstrdup(language->filename);
	return 0;
}

static int guess_entry(struct job_spec *spec, const struct language *language,
		       const struct strv *paths, struct error *err)
{
	if (strv_contains(paths, language->filename)) {
		spec->entry = xstrdup(language->filename);
		return 0;
	}
	auto_strv struct strv sources = { 0 };
	for (size_t i = 0; i < paths->count; i++)
		if (source_can_be_entry(language, paths->items[i]))
			strv_add(&sources, paths->items[i]);
	const char *found = sources.count == 1 ? sources.items[0] : find_main(&sources);
	if (!found && (!needs_entry(spec, language) || (language->finds_entry && sources.count)))
		return 0;
	if (!found)
		return error_set(
			err, EINVAL,
			"files has no entry point: it holds %zu %s source files, and no %s; "
			"name the main one in entry, or send it as code",
			sources.count, language->id, language->filename);
	spec->entry = xstrdup(found);
	/*
	 * A lone source file is renamed, as in the first release, unless the job may use its name.
	 */
	bool may_be_named = spec->archive.len || spec->compile_command || spec->run_command ||
			    spec->compile_only.count;
	return sources.count == 1 && !may_be_named ? give_entry_the_filename(spec, language, err)
						   : 0;
}

int program_choose_entry(struct job_spec *spec, const struct language *language, struct error *err)
{
	CLEANUP(listing_free) struct listing listing = { 0 };
	int r = list_files(spec, language, &listing, err);
	if (r < 0)
		return r;
	return spec->entry ? check_entry(spec, language, &listing, err)
			   : guess_entry(spec, language, &listing.paths, err);
}

int program_rename_entry(struct job_spec *spec, const struct language *language, struct error *err)
{
	if (!names_filename(spec, language) ||
	    (spec->entry && strcmp(spec->entry, language->filename) == 0))
		return 0;
	if (!spec->entry)
		return error_set(err, EINVAL, "the commands of %s need a file called %s",
				 language->id, language->filename);
	int r = give_entry_the_filename(spec, language, err);
	return r < 0 ? r : 1;
}
