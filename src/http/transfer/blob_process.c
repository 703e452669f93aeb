#include "http/transfer/blob_process.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/log.h"
#include "base/packet.h"
#include "http/routes.h"
#include "http/transfer/channel.h"
#include "http/transfer/streamed_connection.h"
#include "http/transfer/transfer_request.h"

#define CONTROL_FD (STDERR_FILENO + 1)

static void serve(struct api *api, const struct transfer_request *transfer, int fd)
{
	CLEANUP(fastcgi_close) struct fastcgi_request request;
	if (fastcgi_parse(&request, transfer->head) < 0 || io_set_nonblocking(fd, true) < 0)
		return;
	struct streamed_connection connection = {
		.fd = fd, .control = CONTROL_FD, .input = transfer->input, .start = transfer->body
	};
	CLEANUP(exchange_free)
	struct exchange exchange = {
		.api = api,
		.request = &request,
		.has_turn = true,
		.connection = &connection,
		.caller = transfer->caller,
	};
	routes_dispatch(&exchange);
	if (!connection.answer_has_begun)
		exchange_send(&exchange, fd, !connection.input.complete);
	buf_free(&connection.piece);
}

/* False once the channel is closed, or holds a cancellation that came after its request's end. */
static bool serve_next(struct api *api, char *packet)
{
	struct pollfd control = { CONTROL_FD, POLLIN, 0 };
	if (TEMP_FAILURE_RETRY(poll(&control, 1, -1)) < 0)
		return false;
	struct transfer_request transfer;
	int fd = transfer_request_receive(CONTROL_FD, packet, &transfer);
	if (fd < 0)
		return false;
	serve(api, &transfer, fd);
	close_fd(&fd);
	return packet_send(CONTROL_FD, "", 1, -1) == 0;
}

static int run(const struct fastcgi_pool *pool)
{
	CLEANUP(api_close) struct api api = { 0 };
	struct error err;
	if (api_open(&api, pool, &err) < 0 || blobs_open(api.store, &api.blobs, &err) < 0) {
		log_error("%s", err.message);
		return 1;
	}
	auto_free char *packet = xcalloc(1, CHANNEL_MAX_PACKET_BYTES);
	while (serve_next(&api, packet))
		;
	return 0;
}

int blob_process_start(const struct fastcgi_pool *pool, struct error *err)
{
	CLEANUP(channel_close) struct channel channel = { -1, -1 };
	int r = channel_open(&channel, err);
	if (r < 0)
		return r;
	pid_t parent = getpid();
	pid_t pid = fork();
	if (pid < 0)
		return error_errno(err, "cannot start a blob process");
	if (pid > 0)
		return take_fd(&channel.sending);

	/* Only the pool stops it, and it must keep no other client's connection open. */
	fastcgi_hold_stop(true);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent ||
	    dup2(channel.receiving, CONTROL_FD) < 0)
		_exit(1);
	closefrom(CONTROL_FD + 1);
	prctl(PR_SET_NAME, "cee-blob");
	log_set_component("blob");
	_exit(run(pool));
}
