#include "client/problem/upload.h"

#include <string.h>

#include "base/alloc.h"
#include "client/console.h"
#include "client/interrupt.h"
#include "client/problem/body.h"
#include "client/problem/parallel.h"
#include "package/content.h"
#include "package/read.h"

#define THREADS 4

struct upload {
	const struct tree *tree;
	/* Each step keeps only the files that the next one needs. */
	struct node **files;
	bool *is_missing;
};

struct sending {
	struct content_reader reader;
	struct parallel *parallel;
	struct error err;
	bool has_failed;
};

static int scan(struct parallel *parallel, UNUSED struct http_client *http, size_t index,
		struct error *err)
{
	const struct upload *upload = parallel->context;
	int rc = content_scan(upload->tree, upload->files[index], err);
	parallel->done_bytes += upload->files[index]->size;
	return rc;
}

static int ask(struct parallel *parallel, struct http_client *http, size_t index, struct error *err)
{
	const struct upload *upload = parallel->context;
	auto_free char *path = xasprintf("/blobs/%s", upload->files[index]->digest.text);
	int rc = server_call(http, "HEAD", path, NULL, NULL, err);
	/* The answer to HEAD has no sentence. The upload will get one, if the fault lasts. */
	upload->is_missing[index] = rc < 0;
	return http->status ? 0 : rc;
}

static ssize_t give_bytes(void *context, char *out, size_t count)
{
	struct sending *sending = context;
	ssize_t len = content_read(&sending->reader, out, count, &sending->err);
	if (len < 0)
		sending->has_failed = true;
	else
		sending->parallel->done_bytes += (uint64_t)len;
	return len;
}

static int send_file(struct parallel *parallel, struct http_client *http, size_t index,
		     struct error *err)
{
	const struct upload *upload = parallel->context;
	const struct node *file = upload->files[index];
	auto_free char *path = xasprintf("/blobs/%s", file->digest.text);
	struct sending sending = { .parallel = parallel };
	struct http_call call = {
		.method = "PUT",
		.path = path,
		.read = give_bytes,
		.context = &sending,
		.size = file->size,
		.stop = &interrupt_signal,
	};
	int64_t give_up_ms = 0;
	int rc = content_open(&sending.reader, upload->tree, file, err);
	for (bool again = rc == 0; again;) {
		parallel->done_bytes -= sending.reader.position;
		sending.reader.position = 0;
		rc = http_client_call(http, &call, NULL, err);
		again = server_wait_to_retry(http, rc, &give_up_ms, err);
	}
	content_close(&sending.reader);
	if (sending.has_failed)
		*err = sending.err;
	auto_free char *name = tree_path(upload->tree, file);
	return rc < 0 ? error_wrap(err, rc, "cannot upload %s", name) : 0;
}

static int by_digest(const void *a, const void *b)
{
	return strcmp((*(struct node *const *)a)->digest.text,
		      (*(struct node *const *)b)->digest.text);
}

static size_t keep_distinct_blobs(struct node **files, size_t count)
{
	qsort(files, count, sizeof(struct node *), by_digest);
	size_t kept = 0;
	for (size_t i = 0; i < count; i++)
		if (files[i]->size > BODY_INLINE_BYTES &&
		    (!kept || by_digest(&files[kept - 1], &files[i]) != 0))
			files[kept++] = files[i];
	return kept;
}

static uint64_t bytes_of(struct node *const *files, size_t count)
{
	uint64_t total = 0;
	for (size_t i = 0; i < count; i++)
		total += files[i]->size;
	return total;
}

int upload_package(struct server *server, const char *path, struct package *package,
		   struct upload_counts *counts, struct error *err)
{
	*counts = (struct upload_counts){ 0 };
	int rc = package_read(package, path, err);
	if (rc == 0)
		rc = body_check(server, package, err);
	if (rc < 0)
		return rc;
	size_t count = package->content_count;
	auto_free struct node **files = xcalloc(count, sizeof(struct node *));
	auto_free bool *is_missing = xcalloc(count, sizeof(*is_missing));
	memcpy(files, package->contents, count * sizeof(struct node *));
	struct upload upload = { &package->tree, files, is_missing };
	rc = parallel_run(&(struct parallel){ count, THREADS, scan, &upload, "reading the tests",
					      bytes_of(files, count) },
			  server, err);
	if (rc < 0)
		return rc;
	content_warn_of_quirks(package);
	for (size_t i = 0; i < package->warnings.count; i++)
		console_note("warning: %s", package->warnings.items[i]);

	counts->blobs = keep_distinct_blobs(files, count);
	rc = parallel_run(&(struct parallel){ counts->blobs, THREADS, ask, &upload,
					      "asking which files are missing" },
			  server, err);
	if (rc < 0)
		return rc;
	for (size_t i = 0; i < counts->blobs; i++)
		if (is_missing[i])
			files[counts->sent++] = files[i];
	counts->sent_bytes = bytes_of(files, counts->sent);
	return parallel_run(&(struct parallel){ counts->sent, THREADS, send_file, &upload,
						"uploading", counts->sent_bytes },
			    server, err);
}
