#include "launcher/native/rootfs.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/json.h"

#define ID_PREFIX "sha256:"
#define ID_DIGITS 64

char *rootfs_image_folder(const struct settings *settings, const char *image)
{
	struct buf path = { 0 };
	buf_printf(&path, "%s/", settings->native_rootfs_dir);
	for (const char *at = image; *at; at++) {
		unsigned char byte = (unsigned char)*at;
		if (isalnum(byte) || byte == '_' || byte == '-' || (byte == '.' && at != image))
			buf_add_byte(&path, *at);
		else
			buf_printf(&path, "+%02X", byte);
	}
	return buf_take(&path);
}

const char *rootfs_id_digits(const char *id)
{
	if (!slice_starts_with(slice_of(id), ID_PREFIX))
		return NULL;
	const char *digits = id + strlen(ID_PREFIX);
	bool valid = strlen(digits) == ID_DIGITS && strspn(digits, "0123456789abcdef") == ID_DIGITS;
	return valid ? digits : NULL;
}

static int read_manifest(struct slice text, const char *image_folder, struct rootfs *out,
			 struct error *err)
{
	auto_json cJSON *manifest = NULL;
	int rc = json_parse(text, &manifest, err);
	if (rc < 0)
		return rc;
	int64_t format = json_get_int(manifest, "format", 0);
	if (format != ROOTFS_FORMAT)
		return error_set(err, EINVAL,
				 "its format is %lld, and this version of cee reads %d",
				 (long long)format, ROOTFS_FORMAT);
	const char *id = json_get_text(manifest, "id", "");
	const char *digits = rootfs_id_digits(id);
	if (!digits)
		return error_set(err, EINVAL, "id is not an image id");

	*out = (struct rootfs){
		.id = xstrdup(id),
		.version = xstrdup(json_get_text(manifest, "version", "")),
		.folder = xasprintf("%s/%s", image_folder, digits),
	};
	const cJSON *env = json_get(manifest, "env");
	const cJSON *entry;
	cJSON_ArrayForEach(entry, env)
		if (cJSON_IsString(entry))
			strv_add(&out->env, entry->valuestring);
	return 0;
}

int rootfs_load(const struct settings *settings, const char *image, struct rootfs *out,
		struct error *err)
{
	auto_free char *folder = rootfs_image_folder(settings, image);
	auto_free char *path = xasprintf("%s/" ROOTFS_MANIFEST, folder);
	auto_buf struct buf text = { 0 };
	int rc = io_read_file(path, MIB, &text, err);
	if (rc == -ENOENT)
		return error_set(err, rc, "image %s is not in %s; run `cee images export`", image,
				 settings->native_rootfs_dir);
	if (rc < 0)
		return rc;
	rc = read_manifest(buf_slice(&text), folder, out, err);
	return rc < 0 ? error_wrap(err, rc, "%s must be written again by `cee images export`", path)
		      : 0;
}

void rootfs_free(struct rootfs *root)
{
	free(root->id);
	free(root->version);
	strv_free(&root->env);
	free(root->folder);
	*root = (struct rootfs){ 0 };
}
