#include "worker/attempt/compile_key.h"

/* Each text and list comes after its length, so that no two sets of them give the same bytes. */

static void add_number(struct buf *key, int64_t number)
{
	buf_add(key, &number, sizeof(number));
}

static void add_text(struct buf *key, const char *text)
{
	struct slice bytes = slice_of(text);
	add_number(key, (int64_t)bytes.len);
	buf_add_slice(key, bytes);
}

static void add_list(struct buf *key, const struct strv *list)
{
	add_number(key, (int64_t)list->count);
	for (size_t i = 0; i < list->count; i++)
		add_text(key, list->items[i]);
}

static void add_content(struct buf *key, const struct job_spec *spec, struct content content)
{
	add_text(key, content.blob.text);
	if (!content_is_blob(content))
		add_text(key, digest_hex(spec_content(spec, content)).text);
}

static void add_sandbox(struct buf *key, const struct sandbox_connection *sandbox)
{
	add_text(key, PACKAGE_VERSION);
	add_number(key, sandbox->settings->sandbox_backend);
	add_text(key, sandbox->settings->docker_runtime);
	add_number(key, sandbox->settings->max_output_bytes);
	add_text(key, sandbox->language->id);
	add_number(key, sandbox->language->tmpfs_mb);
	add_text(key, sandbox->image.id);
	add_number(key, sandbox->image.revision);
	add_number(key, sandbox->image.counted_since_unix_us);
	add_number(key, sandbox->role);
	add_number(key, sandbox->keep_tmp);
}

/* A file's mode follows from its bytes, or is in the archive. */
static void add_files(struct buf *key, const struct job_spec *spec, const struct language *language)
{
	add_content(key, spec, spec->archive);
	add_number(key, spec->archive_keeps_top_folder);
	/* These say which of the archive's files are sources, whose line ends are changed. */
	add_number(key, spec->steps.exact_sources || language->exact_sources);
	add_text(key, spec->entry);
	add_text(key, language->filename);
	add_list(key, &language->extensions);
	add_list(key, &language->header_extensions);
	add_number(key, (int64_t)spec->files.count);
	for (size_t i = 0; i < spec->files.count; i++) {
		add_text(key, spec->files.items[i].path);
		add_content(key, spec, spec->files.items[i].content);
	}
	add_list(key, &spec->compile_only);
}

struct digest compile_key(const struct sandbox_connection *sandbox, const struct job_spec *spec,
			  const struct step *step)
{
	auto_buf struct buf key = { 0 };
	add_text(&key, sandbox->blobs.tenant);
	add_sandbox(&key, sandbox);
	add_files(&key, spec, sandbox->language);
	add_text(&key, step->command);
	add_list(&key, step->args);
	add_list(&key, step->env);
	add_number(&key, step->output.keeps_order);
	add_number(&key, spec->steps.compile_stderr_fails);
	for (size_t i = 0; i < LIMIT_COUNT; i++)
		add_number(&key, limit_value(&step->limits, i));
	return digest_of(buf_slice(&key));
}
