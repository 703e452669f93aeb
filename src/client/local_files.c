#include "client/local_files.h"

#include <fts.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/utf8.h"

/* Like LOCAL_MAX_BYTES, a guard: against a home folder that was named by mistake. */
#define MAX_LISTED_FILES 20000

const char *local_file_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

bool local_is_folder(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *local_real_folder(const char *folder)
{
	auto_free char *real = realpath(folder, NULL);
	return real ? xasprintf("%s/", strcmp(real, "/") == 0 ? "" : real) : xstrdup("");
}

char *local_folder_of(const char *path)
{
	auto_free char *copy = xstrdup(path);
	return local_real_folder(dirname(copy));
}

static int in_natural_order(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static void close_walk(FTS **walk)
{
	if (*walk)
		fts_close(*walk);
}

static bool is_left_out(const char *name)
{
	return name[0] == '.' || strcmp(name, "__pycache__") == 0 || strcmp(name, "__MACOSX") == 0;
}

int local_list_folder(const char *folder, struct strv *out, struct error *err)
{
	/* With its slash, the root must be a folder, and each path goes on straight after it. */
	auto_free char *root =
		xasprintf("%s%s", folder, slice_ends_with(slice_of(folder), "/") ? "" : "/");
	if (!*folder)
		return error_set(err, ENOENT, "a folder's name is empty");
	CLEANUP(close_walk)
	FTS *walk = fts_open((char *[]){ root, NULL }, FTS_LOGICAL, in_natural_order);
	if (!walk)
		return error_errno(err, "cannot read %s", folder);
	for (FTSENT *entry; (entry = fts_read(walk));) {
		int kind = entry->fts_info;
		if (entry->fts_level > FTS_ROOTLEVEL && is_left_out(entry->fts_name))
			fts_set(walk, entry, FTS_SKIP);
		else if (kind == FTS_DNR || kind == FTS_NS || kind == FTS_ERR)
			return error_set(err, entry->fts_errno, "cannot read %s: %s",
					 entry->fts_path, strerror(entry->fts_errno));
		else if (kind == FTS_F && out->count == MAX_LISTED_FILES)
			return error_set(err, E2BIG, "%s holds more than %d files", folder,
					 MAX_LISTED_FILES);
		else if (kind == FTS_F || kind == FTS_SLNONE)
			strv_add(out, entry->fts_path + strlen(root));
	}
	return 0;
}

void local_add_content(cJSON *object, const char *name, struct slice bytes)
{
	if (utf8_valid(bytes))
		json_add_slice(object, name, bytes);
	else
		json_add_base64(cJSON_AddObjectToObject(object, name), "base64", bytes);
}

int local_add_file(cJSON *object, const char *name, const char *path, struct error *err)
{
	if (!utf8_valid(slice_of(name)))
		return error_set(err, EINVAL, "the name %s is not UTF-8", path);
	auto_buf struct buf bytes = { 0 };
	int rc = io_read_file(path, LOCAL_MAX_BYTES, &bytes, err);
	if (rc < 0)
		return rc;
	local_add_content(object, name, buf_slice(&bytes));
	return 0;
}
