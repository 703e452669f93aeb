/*
 * hiredis only connects, and parses replies. The socket is read and written here, so that TLS works
 * with a hiredis that has none. hiredis would also copy the rest of a large command after each
 * partial write, and could raise SIGPIPE.
 */
#include "store/redis/connection.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/folder.h"
#include "base/io.h"

#define RECEIVE_BYTES (16 * KIB)
/* A large command is encrypted piece by piece, so that it is never held twice. */
#define ENCRYPT_BYTES (64 * KIB)

struct redis_connection {
	int fd;
	redisReader *reader;
	/* NULL for a plain connection. */
	struct tls_session *tls;
	/* TLS ended right behind the last bytes that the reader got. */
	bool tls_ended;
	/* A plain TCP connection that has had no reply yet. */
	bool port_may_want_tls;
};

static struct timeval to_timeval(int64_t ms)
{
	return (struct timeval){ ms / 1000, ms % 1000 * 1000 };
}

static int open_socket(const char *path, const struct endpoint *endpoint, int64_t timeout_ms,
		       struct error *err)
{
	struct timeval timeout = to_timeval(timeout_ms);
	errno = 0;
	redisContext *context =
		path ? redisConnectUnixWithTimeout(path, timeout)
		     : redisConnectWithTimeout(endpoint->host, endpoint->port, timeout);
	if (context && !context->err)
		return redisFreeKeepFd(context);
	int r = error_set(err, errno == ETIMEDOUT ? ETIMEDOUT : ENOTCONN, "cannot connect: %s",
			  context ? context->errstr : "out of memory");
	redisFree(context);
	return r;
}

static int open_socket_itself(const char *path, struct error *err)
{
	auto_close int fd = folder_connect(path, err);
	if (fd < 0)
		return -ENOTCONN;
	return io_set_nonblocking(fd, false) < 0 ? error_errno(err, "cannot set up the connection")
						 : take_fd(&fd);
}

int redis_connect(const char *path, bool distrusts_links, const struct endpoint *endpoint,
		  int64_t timeout_ms, struct redis_connection **out, struct error *err)
{
	int fd = distrusts_links && geteuid() == 0 ? open_socket_itself(path, err)
						   : open_socket(path, endpoint, timeout_ms, err);
	if (fd < 0)
		return fd;
	auto_redis struct redis_connection *connection = xcalloc(1, sizeof(*connection));
	connection->fd = fd;
	connection->reader = redisReaderCreate();
	connection->port_may_want_tls = !path;
	if (!connection->reader || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
		return error_errno(err, "cannot set up the connection");
	redis_set_timeout(connection, timeout_ms);
	*out = TAKE_PTR(connection);
	return 0;
}

void redis_close(struct redis_connection **connection)
{
	if (!*connection)
		return;
	tls_session_free(&(*connection)->tls);
	if ((*connection)->reader)
		redisReaderFree((*connection)->reader);
	close_fd(&(*connection)->fd);
	free(TAKE_PTR(*connection));
}

int redis_fd(const struct redis_connection *connection)
{
	return connection->fd;
}

void redis_set_timeout(struct redis_connection *connection, int64_t timeout_ms)
{
	struct timeval timeout = to_timeval(timeout_ms);
	setsockopt(connection->fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	setsockopt(connection->fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
}

static int write_socket(int fd, struct slice head, struct slice tail, struct error *err)
{
	while (head.len + tail.len > 0) {
		struct iovec parts[] = { { (void *)head.data, head.len },
					 { (void *)tail.data, tail.len } };
		struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
		ssize_t sent = sendmsg(fd, &message, MSG_NOSIGNAL);
		if (sent >= 0) {
			size_t of_head = MIN((size_t)sent, head.len);
			slice_skip(&head, of_head);
			slice_skip(&tail, (size_t)sent - of_head);
		} else if (errno == EAGAIN) {
			return error_set(err, ETIMEDOUT, "it takes no commands");
		} else if (errno != EINTR) {
			return error_errno(err, "cannot send");
		}
	}
	return 0;
}

/* `out` points into `room`. -EAGAIN if nothing came: in time, or with MSG_DONTWAIT at once. */
static int read_socket(int fd, int flags, char room[RECEIVE_BYTES], struct slice *out,
		       struct error *err)
{
	ssize_t count = 0;
	do
		count = recv(fd, room, RECEIVE_BYTES, flags);
	while (count < 0 && errno == EINTR);
	if (count > 0) {
		*out = (struct slice){ room, (size_t)count };
		return 0;
	}
	if (count == 0)
		return error_set(err, ECONNRESET, "it closed the connection");
	if (errno == EAGAIN)
		return -EAGAIN;
	return error_set(err, errno == ETIMEDOUT ? ETIMEDOUT : ECONNRESET, "%s", strerror(errno));
}

static int feed_reader(struct redis_connection *connection, struct slice bytes, struct error *err)
{
	if (redisReaderFeed(connection->reader, bytes.data, bytes.len) != REDIS_OK)
		return error_set(err, ECONNRESET, "%s", connection->reader->errstr);
	return 0;
}

/* Returns how many bytes the reader got. Records that are TLS's own, such as tickets, give none. */
static int decrypt_for_reader(struct redis_connection *connection, struct slice received,
			      struct error *err)
{
	auto_buf struct buf plain = { 0 };
	int r = tls_session_decrypt(connection->tls, received, &plain, err);
	connection->tls_ended = r < 0;
	/* A reply that came just before the end still counts. */
	if (plain.len > 0)
		r = feed_reader(connection, buf_slice(&plain), err);
	return r < 0 ? r : (int)plain.len;
}

/* Reads the socket once, as read_socket() does. Returns how many bytes the reader got. */
static int receive(struct redis_connection *connection, int flags, struct error *err)
{
	if (connection->tls_ended)
		return error_set(err, ECONNRESET, "it closed the connection");
	char room[RECEIVE_BYTES];
	struct slice received = { 0 };
	int r = read_socket(connection->fd, flags, room, &received, err);
	if (r < 0)
		return r;
	if (connection->tls)
		return decrypt_for_reader(connection, received, err);
	r = feed_reader(connection, received, err);
	return r < 0 ? r : (int)received.len;
}

int redis_receive(struct redis_connection *connection, struct error *err)
{
	int r = receive(connection, MSG_DONTWAIT, err);
	return MIN(r, 0);
}

bool redis_is_broken(struct redis_connection *connection)
{
	int r = 0;
	while (r == 0)
		r = receive(connection, MSG_DONTWAIT, NULL);
	return r != -EAGAIN;
}

/*
 * A server that refuses the client's certificate says so and hangs up. Under TLS 1.3 the client has
 * gone on sending by then, so the cause of a failed write may be waiting to be read.
 */
static int write_encrypted(struct redis_connection *connection, const struct buf *records,
			   struct error *err)
{
	int r = write_socket(connection->fd, buf_slice(records), SLICE(""), err);
	if (r == -EPIPE || r == -ECONNRESET)
		receive(connection, MSG_DONTWAIT, err);
	return r;
}

static int await_handshake(int fd, int64_t deadline_ms, char room[RECEIVE_BYTES], struct slice *out,
			   struct error *err)
{
	int r = -EAGAIN;
	while (r == -EAGAIN && clock_ms() < deadline_ms && io_wait(fd, POLLIN, deadline_ms) == 0)
		r = read_socket(fd, MSG_DONTWAIT, room, out, err);
	/* A plain Redis takes the handshake for the start of a command, and waits for the rest. */
	if (r == -EAGAIN)
		return error_set(err, ETIMEDOUT,
				 "it did not answer the TLS handshake in time; if that port is a "
				 "plain one, use redis://");
	return r < 0 ? error_wrap(err, r, "the TLS handshake failed") : 0;
}

int redis_start_tls(struct redis_connection *connection, SSL_CTX *context, const char *peer,
		    int64_t timeout_ms, struct error *err)
{
	int64_t deadline_ms = clock_ms() + timeout_ms;
	connection->port_may_want_tls = false;
	int r = tls_session_new(context, peer, &connection->tls, err);
	char room[RECEIVE_BYTES];
	struct slice received = { 0 };
	while (r == 0) {
		auto_buf struct buf records = { 0 };
		r = tls_session_handshake(connection->tls, received, &records, err);
		if (r < 0 && r != -EAGAIN) {
			/* The alert puts the cause in the server's log too. */
			write_socket(connection->fd, buf_slice(&records), SLICE(""), NULL);
			return r;
		}
		int sent = write_encrypted(connection, &records, err);
		if (sent < 0)
			return sent;
		if (r == 0)
			break;
		r = await_handshake(connection->fd, deadline_ms, room, &received, err);
	}
	/* Whatever came behind the handshake must not wait inside the session. */
	if (r == 0)
		r = decrypt_for_reader(connection, SLICE(""), err);
	return MIN(r, 0);
}

void redis_encode(struct buf *out, const struct store_args *args)
{
	buf_printf(out, "*%zu\r\n", args->count);
	buf_add_slice(out, buf_slice(&args->encoded));
}

int redis_send(struct redis_connection *connection, struct slice head, struct slice tail,
	       struct error *err)
{
	if (!connection->tls)
		return write_socket(connection->fd, head, tail, err);
	auto_buf struct buf records = { 0 };
	int r = 0;
	while (r == 0 && head.len + tail.len > 0) {
		struct slice of_head = slice_at(head, 0, ENCRYPT_BYTES);
		struct slice of_tail = slice_at(tail, 0, ENCRYPT_BYTES - of_head.len);
		slice_skip(&head, of_head.len);
		slice_skip(&tail, of_tail.len);
		buf_truncate(&records, 0);
		r = tls_session_encrypt(connection->tls, of_head, &records, err);
		if (r == 0)
			r = tls_session_encrypt(connection->tls, of_tail, &records, err);
		if (r == 0)
			r = write_encrypted(connection, &records, err);
	}
	return r;
}

int redis_next_reply(struct redis_connection *connection, redisReply **out, struct error *err)
{
	void *reply = NULL;
	if (redisReaderGetReply(connection->reader, &reply) != REDIS_OK)
		return error_set(err, ECONNRESET, "%s", connection->reader->errstr);
	if (reply)
		connection->port_may_want_tls = false;
	*out = reply;
	return 0;
}

int redis_read(struct redis_connection *connection, redisReply **out, struct error *err)
{
	redisReply *reply = NULL;
	int r = redis_next_reply(connection, &reply, err);
	while (r == 0 && !reply) {
		r = receive(connection, 0, err);
		if (r > 0)
			r = redis_next_reply(connection, &reply, err);
	}
	if (r == -EAGAIN)
		return error_set(err, ETIMEDOUT, "it did not answer in time");
	if (r == -ECONNRESET && connection->port_may_want_tls)
		return error_wrap(err, r, "no reply (if that port expects TLS, use rediss://)");
	if (r == 0)
		*out = reply;
	return r;
}

int redis_call(struct redis_connection *connection, const char *const words[], redisReply **out,
	       struct error *err)
{
	auto_args struct store_args args = { 0 };
	for (size_t i = 0; words[i]; i++)
		store_arg(&args, words[i]);
	auto_buf struct buf command = { 0 };
	redis_encode(&command, &args);
	int r = redis_send(connection, buf_slice(&command), SLICE(""), err);
	if (r < 0)
		return r;
	auto_reply redisReply *reply = NULL;
	r = redis_read(connection, &reply, err);
	if (r < 0)
		return r;
	if (reply->type == REDIS_REPLY_ERROR)
		return error_set(err, EPROTO, "%s", reply->str);
	if (out)
		*out = TAKE_PTR(reply);
	return 0;
}
