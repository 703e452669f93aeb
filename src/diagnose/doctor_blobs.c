/* The doctor's check of the blob store. */
#include <string.h>

#include "base/alloc.h"
#include "config/disk.h"
#include "diagnose/doctor_checks.h"
#include "store/blobs/objects.h"
#include "store/queue/workers.h"

#define SAMPLE SLICE("written by cee doctor\n")

static int write_and_read(struct objects *objects, const char *name,
			  const struct digest_text *digest, struct error *err)
{
	auto_buf struct buf found = { 0 };
	int r = object_put(objects, name, SAMPLE, digest, err);
	return r < 0 ? r
		     : object_get(objects, name, (int64_t)SAMPLE.len, digest->text, &found, err);
}

static int try_store(const struct settings *settings, struct store_id *id, struct error *err)
{
	auto_objects struct objects *objects = NULL;
	int r = objects_open(settings, &objects, err);
	if (r == 0)
		r = objects_probe(objects, id, err);
	if (r < 0)
		return r;
	struct digest_text digest = digest_hex(SAMPLE);
	struct object_name name = object_name_new(&digest);
	r = write_and_read(objects, name.text, &digest, err);
	int removed = object_remove(objects, name.text, r == 0 ? err : NULL);
	return r < 0 ? r : removed;
}

/* A Redis that is away, or a lack of workers, is another check's to report. */
static void check_who_sees(struct doctor *doctor, const struct store_id *id)
{
	auto_store struct store *store = NULL;
	auto_workers struct workers workers = { 0 };
	if (store_open(doctor->settings, &store, NULL) < 0 ||
	    store_get_workers(store, &workers, NULL) < 0)
		return;
	auto_free char *feature = xasprintf("blobs=%s", id->text);
	auto_strv struct strv others = { 0 };
	for (size_t i = 0; i < workers.count; i++)
		if (!strv_contains(&workers.items[i].features, feature))
			strv_add(&others, workers.items[i].id);
	auto_free char *names = strv_join(&others, ", ");
	if (others.count > 0)
		doctor_warn(
			doctor,
			"to use blobs, give every host the same BLOB_URL: S3, or a shared folder",
			"%s not see this store, and so take%s no job with its blobs: %s",
			others.count == 1 ? "a worker does" : "some workers do",
			others.count == 1 ? "s" : "", names);
}

static void check_folders(struct doctor *doctor)
{
	const struct settings *settings = doctor->settings;
	if (disk_spare_bytes(settings, settings->blob_dir) < 0)
		doctor_warn(
			doctor, "free some of that disk, or delete blobs",
			"the disk of %s is nearly full (MIN_FREE_DISK_MB), so uploads are refused",
			settings->blob_dir);
	if (settings->app_mode == MODE_API)
		return;
	if (access(settings->cache_dir, W_OK | X_OK) < 0)
		doctor_warn(
			doctor, "start the worker, which makes the folder, or give it to CEE_USER",
			"cannot write to CACHE_DIR, %s: %s", settings->cache_dir, strerror(errno));
	if (!*settings->blob_dir && settings->blob_cache_mb < 2 * settings->max_blob_mb)
		doctor_warn(doctor, "raise BLOB_CACHE_MB, or lower MAX_BLOB_MB",
			    "the cache cannot hold an input and an answer of the largest size");
}

static void check_store(struct doctor *doctor)
{
	const struct settings *settings = doctor->settings;
	struct error err;
	struct store_id id;
	if (try_store(settings, &id, &err) < 0) {
		doctor_fault(doctor,
			     *settings->blob_dir
				     ? "give that folder to CEE_USER, or correct BLOB_URL"
				     : "make the bucket, or correct BLOB_URL, S3_ENDPOINT and the "
				       "AWS_ settings",
			     "%s", err.message);
	} else {
		doctor_ok(doctor, "%s is the store %s, and can be written and read",
			  settings->blob_url, id.text);
		check_who_sees(doctor, &id);
		check_folders(doctor);
	}
}

void doctor_check_blobs(struct doctor *doctor)
{
	const char *folder = doctor->settings->blob_dir;
	if (*folder && access(folder, F_OK) < 0 && errno == ENOENT) {
		doctor_warn(doctor, "start cee, which makes it, or correct BLOB_URL",
			    "there is no folder %s", folder);
		return;
	}
	/* The files for Redis's TLS may be root's alone. */
	(void)store_prepare(doctor->settings, NULL);
	doctor_as_cee_user(doctor, check_store);
}
