#include "api/mcp/pictures.h"

#include <string.h>

#include "base/digest.h"

#define MAX_PICTURES 8
/* In base64 that is 4 MiB, which is under what models take for one image. */
#define MAX_PICTURE_BYTES (3 * MIB)
/* These two keep the list small enough for an exchange's context. */
#define MAX_GIVEN 64
#define SHORT_DIGEST_CHARS 16

/*
 * Goes by the bytes, and not the name: a client may give up a whole conversation over an image
 * whose type is wrong.
 */
static const char *picture_type(struct slice bytes)
{
	if (slice_starts_with(bytes, "\x89PNG\r\n\x1a\n"))
		return "image/png";
	if (slice_starts_with(bytes, "\xff\xd8\xff"))
		return "image/jpeg";
	if (slice_starts_with(bytes, "GIF87a") || slice_starts_with(bytes, "GIF89a"))
		return "image/gif";
	if (slice_starts_with(bytes, "RIFF") && slice_is(slice_at(bytes, 8, 4), "WEBP"))
		return "image/webp";
	return NULL;
}

static struct digest_text short_digest(struct slice bytes)
{
	struct digest_text digest = digest_hex(bytes);
	digest.text[SHORT_DIGEST_CHARS] = '\0';
	return digest;
}

void mcp_ask_for_pictures(struct job_spec *spec)
{
	static const char *const globs[] = { "**/*.[pP][nN][gG]", "**/*.[jJ][pP][gG]",
					     "**/*.[jJ][pP][eE][gG]", "**/*.[gG][iI][fF]",
					     "**/*.[wW][eE][bB][pP]" };
	for (size_t i = 0; i < ARRAY_SIZE(globs); i++)
		strv_add(&spec->output_files, globs[i]);
}

cJSON *mcp_given_pictures(const struct job_spec *spec)
{
	cJSON *given = cJSON_CreateArray();
	for (size_t i = 0; i < spec->files.count && cJSON_GetArraySize(given) < MAX_GIVEN; i++) {
		struct slice bytes = spec_content(spec, spec->files.items[i].content);
		if (picture_type(bytes))
			cJSON_AddItemToArray(given, cJSON_CreateString(short_digest(bytes).text));
	}
	return given;
}

static bool was_given(struct slice bytes, const cJSON *given)
{
	if (!cJSON_GetArraySize(given))
		return false;
	struct digest_text digest = short_digest(bytes);
	for (const cJSON *each = given->child; each; each = each->next)
		if (cJSON_IsString(each) && strcmp(each->valuestring, digest.text) == 0)
			return true;
	return false;
}

bool mcp_add_pictures(cJSON *content, const struct result_files *files, const cJSON *given,
		      struct strv *names)
{
	bool has_all = !files->truncated;
	for (size_t i = 0; i < files->count; i++) {
		struct slice bytes = buf_slice(&files->items[i].content);
		const char *type = picture_type(bytes);
		if (!type || was_given(bytes, given))
			continue;
		if (names->count == MAX_PICTURES || bytes.len > MAX_PICTURE_BYTES) {
			has_all = false;
			continue;
		}
		cJSON *image = json_append_object(content);
		json_add_text(image, "type", "image");
		json_add_text(image, "mimeType", type);
		json_add_base64(image, "data", bytes);
		strv_add(names, files->items[i].path);
	}
	return has_all;
}
