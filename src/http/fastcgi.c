#include "http/fastcgi.h"

#include <fastcgi.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/prefork.h"

/* nginx gives every request a connection of its own, and this id. */
#define REQUEST_ID 1
#define READ_TIMEOUT_SECONDS 5
#define READ_BYTES (16 * KIB)

int fastcgi_init(struct error *err)
{
	if (FCGX_Init() != 0)
		return error_set(err, EIO, "cannot start libfcgi");
	/* libfcgi has just put in handlers of its own. */
	prefork_catch_stop(true);
	return 0;
}

int fastcgi_accept(int listener)
{
	auto_close int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	struct timeval timeout = { .tv_sec = READ_TIMEOUT_SECONDS };
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) < 0)
		return -errno;
	return take_fd(&fd);
}

void fastcgi_hold_stop(bool hold)
{
	sigset_t stop;
	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(hold ? SIG_BLOCK : SIG_UNBLOCK, &stop, NULL);
}

/* To its end even if it is not wanted: nginx takes an early close for a crash. */
static int read_body(FCGX_Stream *in, struct buf *body, size_t max_bytes)
{
	char chunk[READ_BYTES];
	int count;
	while ((count = FCGX_GetStr(chunk, sizeof(chunk), in)) > 0)
		buf_add_capped(body, (struct slice){ chunk, (size_t)count }, max_bytes);
	return FCGX_GetError(in) == 0 ? 0 : -EPROTO;
}

int fastcgi_read(struct fastcgi_request *request, int fd, struct buf *body, size_t max_body_bytes)
{
	/*
	 * These fields are nominally private. They make libfcgi take a connection that it did not
	 * accept, and not linger on closing it. It gets a copy, which it closes on a failure.
	 */
	FCGX_Request *fcgx = &request->fcgx;
	FCGX_InitRequest(fcgx, -1, 0);
	fcgx->keepConnection = 1;
	fcgx->detached = 1;
	fcgx->ipcFd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fcgx->ipcFd < 0)
		return -errno;
	if (FCGX_Accept_r(fcgx) < 0 || fcgx->requestId != REQUEST_ID)
		return -EPROTO;
	return read_body(fcgx->in, body, max_body_bytes);
}

void fastcgi_close(struct fastcgi_request *request)
{
	FCGX_Free(&request->fcgx, 0);
	close_fd(&request->fcgx.ipcFd);
}

struct slice fastcgi_param(const struct fastcgi_request *request, const char *name)
{
	return slice_of(FCGX_GetParam(name, request->fcgx.envp));
}

static void add_record(struct buf *out, unsigned char type, struct slice content)
{
	FCGI_Header header = {
		.version = FCGI_VERSION_1,
		.type = type,
		.requestIdB0 = REQUEST_ID,
		.contentLengthB1 = (unsigned char)(content.len >> 8),
		.contentLengthB0 = (unsigned char)content.len,
	};
	buf_add(out, &header, sizeof(header));
	buf_add_slice(out, content);
}

void fastcgi_frame(struct buf *out, struct slice bytes)
{
	for (size_t at = 0; at < bytes.len; at += FCGI_MAX_LENGTH)
		add_record(out, FCGI_STDOUT, slice_at(bytes, at, FCGI_MAX_LENGTH));
}

void fastcgi_frame_end(struct buf *out)
{
	static const FCGI_EndRequestBody end = { .protocolStatus = FCGI_REQUEST_COMPLETE };
	add_record(out, FCGI_STDOUT, SLICE(""));
	add_record(out, FCGI_END_REQUEST, (struct slice){ (const char *)&end, sizeof(end) });
}
