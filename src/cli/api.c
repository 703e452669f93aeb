/*
 * `cee api` is a master process over six groups of children. nginx reaches two, over FastCGI:
 *
 *   request   API_PROCESSES of them, on request.sock. Each answers one small request at a time.
 *   stream    STREAM_PROCESSES of them, on stream.sock. Each holds many clients that wait for jobs.
 *   transfer  One. Takes in large bodies and sends large answers, at each client's own pace.
 *   bulk      Two. Each does the work of one large request at a time, for the transfer process.
 *   blob-bulk Two. The same for work that needs the blob store, which may be slow or away.
 *   blob-pool One. Forks a blob process for each upload or download that is under way.
 *
 * When a client must wait, a request process tells nginx to pass it on to stream.sock. A connection
 * with large work is passed as a descriptor to the transfer process or the blob pool. The master
 * opens the sockets, becomes CEE_USER, and from then on only restarts its children.
 */
#include "api/cee/blob_upload.h"
#include "api/front_ends.h"
#include "base/folder.h"
#include "base/log.h"
#include "base/prefork.h"
#include "base/process.h"
#include "cli/commands.h"
#include "http/fastcgi_pool.h"
#include "http/listeners.h"
#include "http/transfer/bulk_turn.h"
#include "http/transfer/channel.h"
#include "store/blobs/objects.h"

const char cli_api_help[] =
	"Usage: cee api\n"
	"\n"
	"Answers nginx over FastCGI, on request.sock and stream.sock in CEE_RUN_DIR, or on the\n"
	"sockets named \"request\" and \"stream\" that systemd passes. SIGTERM stops it once the\n"
	"requests in hand are answered. SIGHUP replaces the processes that take requests, and\n"
	"refuses no request.\n";

/* Each is named for those who read it. */
struct channels {
	struct channel transfer, bulk, blob_bulk, blob_pool;
};

static int channels_open(struct channels *channels, struct error *err)
{
	struct channel *all[] = { &channels->transfer, &channels->bulk, &channels->blob_bulk,
				  &channels->blob_pool };
	int r = 0;
	for (size_t i = 0; i < ARRAY_SIZE(all) && r == 0; i++)
		r = channel_open(all[i], err);
	return r;
}

static void channels_close(struct channels *channels)
{
	channel_close(&channels->transfer);
	channel_close(&channels->bulk);
	channel_close(&channels->blob_bulk);
	channel_close(&channels->blob_pool);
}

static struct fastcgi_pool pool_between(struct fastcgi_pool pool, int listener, int next,
					int next_for_blobs)
{
	pool.listener = listener;
	pool.next = next;
	pool.next_for_blobs = next_for_blobs;
	return pool;
}

static int run_pools(const struct settings *settings, const struct languages *languages,
		     const struct served_apis *apis, const struct listeners *listeners,
		     const struct channels *channels)
{
	const struct fastcgi_pool any = { settings, languages, apis };
	struct fastcgi_pool requests = pool_between(
		any, listeners->request, channels->transfer.sending, channels->blob_pool.sending);
	struct fastcgi_pool streams =
		pool_between(any, listeners->stream, channels->transfer.sending, -1);
	struct fastcgi_pool transfer =
		pool_between(any, channels->transfer.receiving, channels->bulk.sending,
			     channels->blob_bulk.sending);
	struct fastcgi_pool bulk = pool_between(any, channels->bulk.receiving, -1, -1);
	struct fastcgi_pool blob_bulk = pool_between(any, channels->blob_bulk.receiving, -1, -1);
	struct fastcgi_pool blobs = pool_between(any, channels->blob_pool.receiving, -1, -1);
	const struct prefork_group groups[] = {
		{
			.name = "request",
			.count = (size_t)settings->api_processes,
			.run = request_pool_run,
			.context = &requests,
			.stop_grace_ms = FASTCGI_STOP_GRACE_MS,
		},
		{
			.name = "stream",
			.count = (size_t)settings->stream_processes,
			.run = stream_pool_run,
			.context = &streams,
			.stop_grace_ms = FASTCGI_STOP_GRACE_MS,
		},
		{
			.name = "transfer",
			.count = 1,
			.run = transfer_process_run,
			.context = &transfer,
			.stop_stage = 1,
			.stop_grace_ms = FASTCGI_STOP_GRACE_MS,
		},
		{
			.name = "bulk",
			.count = BULK_PROCESSES,
			.run = bulk_pool_run,
			.context = &bulk,
			.stop_stage = 2,
			.stop_grace_ms = FASTCGI_STOP_GRACE_MS,
		},
		{
			.name = "blob-bulk",
			.count = BULK_PROCESSES,
			.run = blob_bulk_pool_run,
			.context = &blob_bulk,
			.stop_stage = 2,
			.stop_grace_ms = FASTCGI_STOP_GRACE_MS,
		},
		{
			.name = "blob-pool",
			.count = 1,
			.run = blob_pool_run,
			.context = &blobs,
			.stop_stage = 1,
			.stop_grace_ms = FASTCGI_STOP_GRACE_MS,
		},
	};
	log_info("serving with %zu request and %zu stream processes", groups[0].count,
		 groups[1].count);
	return prefork_run(groups, ARRAY_SIZE(groups));
}

/* An upload of unknown length is first spooled to a folder. With BLOB_DIR, that one is used. */
static void provide_spool_folder(const struct settings *settings)
{
	struct error err;
	auto_free char *folder = blob_spool_folder(settings);
	if (!*settings->blob_dir && folder_provide(folder, settings->cee_user, &err) < 0)
		log_warn("an upload will need Content-Length: %s", err.message);
}

int cli_api(int argc, char **argv, const struct settings *settings)
{
	if (argc > 1)
		return report_bad_usage("api takes no argument, but got \"%s\"", argv[1]);
	log_set_component("api");
	process_raise_file_limit();

	struct error err;
	auto_languages struct languages languages = { 0 };
	auto_served_apis struct served_apis apis = { 0 };
	CLEANUP(listeners_close) struct listeners listeners = { -1, -1 };
	CLEANUP(channels_close)
	struct channels channels = { { -1, -1 }, { -1, -1 }, { -1, -1 }, { -1, -1 } };
	provide_spool_folder(settings);
	if (languages_load(settings, &languages, &err) < 0 ||
	    served_apis_load(settings, &languages, &apis, &err) < 0 ||
	    listeners_open(settings, &listeners, &err) < 0 || channels_open(&channels, &err) < 0 ||
	    objects_prepare(settings, &err) < 0 ||
	    process_drop_privileges(settings->cee_user, &err) < 0) {
		log_error("%s", err.message);
		return PREFORK_EXIT_FATAL;
	}
	return run_pools(settings, &languages, &apis, &listeners, &channels);
}
