#include "http/fastcgi.h"

#include <fastcgi.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/prefork.h"

/* nginx gives every request a connection of its own, and this id. */
#define REQUEST_ID 1
#define READ_TIMEOUT_SECONDS 5
#define READ_BYTES (16 * KIB)
/* nginx takes 32 KiB of headers unless it is told otherwise. */
#define MAX_HEAD_BYTES (80 * KIB)

/*
 * libfcgi reads only from a descriptor, and reads ahead. So it gets each head from this file in
 * memory, and the connection can go on to another process with the rest of its body.
 */
static int head_file = -1;

int fastcgi_init(struct error *err)
{
	if (FCGX_Init() != 0)
		return error_set(err, EIO, "cannot start libfcgi");
	head_file = memfd_create("head", MFD_CLOEXEC);
	if (head_file < 0)
		return error_errno(err, "cannot make a file in memory");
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

static void open_request(struct fastcgi_request *request)
{
	*request = (struct fastcgi_request){ 0 };
	FCGX_InitRequest(&request->fcgx, -1, 0);
}

static int parse_head(struct fastcgi_request *request, struct slice head)
{
	if (pwrite(head_file, head.data, head.len, 0) != (ssize_t)head.len ||
	    lseek(head_file, 0, SEEK_SET) < 0)
		return -EIO;
	/*
	 * These fields are nominally private. They make libfcgi take a descriptor that it did not
	 * accept, and not linger on closing it. It gets a copy, which it closes on a failure.
	 */
	FCGX_Request *fcgx = &request->fcgx;
	fcgx->keepConnection = 1;
	fcgx->detached = 1;
	fcgx->ipcFd = fcntl(head_file, F_DUPFD_CLOEXEC, 0);
	if (fcgx->ipcFd < 0)
		return -errno;
	return FCGX_Accept_r(fcgx) < 0 || fcgx->requestId != REQUEST_ID ? -EPROTO : 0;
}

int fastcgi_parse(struct fastcgi_request *request, struct slice head)
{
	open_request(request);
	return parse_head(request, head);
}

static int read_some(struct fastcgi_request *request, int fd, int flags)
{
	char chunk[READ_BYTES];
	ssize_t count = recv(fd, chunk, sizeof(chunk), flags);
	if (count <= 0)
		return count < 0 ? -errno : -EPROTO;
	fastcgi_input_add(&request->input, (struct slice){ chunk, (size_t)count }, &request->head,
			  &request->body);
	return request->head.len > MAX_HEAD_BYTES ? -E2BIG : 0;
}

int fastcgi_read(struct fastcgi_request *request, int fd)
{
	open_request(request);
	int r = 0;
	while (r == 0 && !request->input.has_head)
		r = read_some(request, fd, 0);
	if (r == 0)
		r = parse_head(request, buf_slice(&request->head));
	if (r < 0)
		return r;
	/* Such a body comes at its client's pace. Any other is with nginx already. */
	bool unbuffered = slice_is(fastcgi_param(request, "CEE_UNBUFFERED"), "1");
	while (r == 0 && !request->input.complete && request->body.len < LARGE_BYTES)
		r = read_some(request, fd, unbuffered ? MSG_DONTWAIT : 0);
	return unbuffered && r == -EAGAIN ? 0 : r;
}

void fastcgi_close(struct fastcgi_request *request)
{
	FCGX_Free(&request->fcgx, 0);
	close_fd(&request->fcgx.ipcFd);
	buf_free(&request->head);
	buf_free(&request->body);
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
