/*
 * `cee api` is a master process over four groups of children. nginx reaches two, over FastCGI:
 *
 *   request   API_PROCESSES of them, on request.sock. Each answers one small request at a time.
 *   stream    STREAM_PROCESSES of them, on stream.sock. Each holds many clients that wait for jobs.
 *   transfer  One. Takes in large bodies and sends large answers, at each client's own pace.
 *   bulk      Two. Each does the work of one large request at a time, for the transfer process.
 *
 * When a client must wait, a request process tells nginx to pass it on to stream.sock. A connection
 * with large work is passed as a descriptor to the transfer process. The master opens the sockets,
 * becomes CEE_USER, and from then on only restarts its children.
 */
#include "api/cee/routes.h"
#include "base/log.h"
#include "base/prefork.h"
#include "base/process.h"
#include "cli/commands.h"
#include "http/bulk_turn.h"
#include "http/channel.h"
#include "http/fastcgi_pool.h"
#include "http/listeners.h"
#include "store/blobs/objects.h"

const char cli_api_help[] =
	"Usage: cee api\n"
	"\n"
	"Answers nginx over FastCGI, on request.sock and stream.sock in CEE_RUN_DIR, or on the\n"
	"sockets named \"request\" and \"stream\" that systemd passes. SIGTERM stops it once the\n"
	"requests in hand are answered. SIGHUP replaces the processes that take requests, and\n"
	"refuses no request.\n";

static int run_pools(const struct settings *settings, const struct languages *languages,
		     const struct listeners *listeners, const struct channel *transfers,
		     const struct channel *turns)
{
	struct fastcgi_pool requests = { settings, languages, &cee_front_end, listeners->request,
					 transfers->sending };
	struct fastcgi_pool streams = { settings, languages, &cee_front_end, listeners->stream,
					transfers->sending };
	struct fastcgi_pool transfer = { settings, languages, &cee_front_end, transfers->receiving,
					 turns->sending };
	struct fastcgi_pool bulk = { settings, languages, &cee_front_end, turns->receiving, -1 };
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
	};
	log_info("serving with %zu request and %zu stream processes", groups[0].count,
		 groups[1].count);
	return prefork_run(groups, ARRAY_SIZE(groups));
}

int cli_api(int argc, char **argv, const struct settings *settings)
{
	if (argc > 1)
		return report_bad_usage("api takes no argument, but got \"%s\"", argv[1]);
	log_set_component("api");
	process_raise_file_limit();

	struct error err;
	auto_languages struct languages languages = { 0 };
	CLEANUP(listeners_close) struct listeners listeners = { -1, -1 };
	CLEANUP(channel_close) struct channel transfers = { -1, -1 };
	CLEANUP(channel_close) struct channel turns = { -1, -1 };
	if (languages_load(settings, &languages, &err) < 0 ||
	    listeners_open(settings, &listeners, &err) < 0 || channel_open(&transfers, &err) < 0 ||
	    channel_open(&turns, &err) < 0 || objects_prepare(settings, &err) < 0 ||
	    process_drop_privileges(settings->cee_user, &err) < 0) {
		log_error("%s", err.message);
		return PREFORK_EXIT_FATAL;
	}
	return run_pools(settings, &languages, &listeners, &transfers, &turns);
}
