#include "store/redis/connection.h"

#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>

void redis_close(redisContext **connection)
{
	if (*connection)
		redisFree(TAKE_PTR(*connection));
}

void redis_set_timeout(redisContext *connection, int64_t timeout_ms)
{
	redisSetTimeout(connection,
			(struct timeval){ timeout_ms / 1000, timeout_ms % 1000 * 1000 });
}

bool redis_readable(const redisContext *connection)
{
	struct pollfd watched = { .fd = connection->fd, .events = POLLIN };
	return poll(&watched, 1, 0) > 0;
}

void redis_encode(struct buf *out, const struct store_args *args)
{
	buf_printf(out, "*%zu\r\n", args->count);
	buf_add_slice(out, buf_slice(&args->encoded));
}

/*
 * Writes to the socket directly. hiredis would copy the rest of a large command after each partial
 * write, and could raise SIGPIPE.
 */
int redis_send(redisContext *connection, struct slice head, struct slice tail, struct error *err)
{
	while (head.len + tail.len > 0) {
		struct iovec parts[] = { { (void *)head.data, head.len },
					 { (void *)tail.data, tail.len } };
		struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
		ssize_t sent = sendmsg(connection->fd, &message, MSG_NOSIGNAL);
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

int redis_read(redisContext *connection, redisReply **out, struct error *err)
{
	void *reply = NULL;
	errno = 0;
	if (redisGetReply(connection, &reply) != REDIS_OK || !reply) {
		if (errno == EAGAIN || errno == ETIMEDOUT)
			return error_set(err, ETIMEDOUT, "it did not answer in time");
		return error_set(err, ECONNRESET, "%s", connection->errstr);
	}
	*out = reply;
	return 0;
}

int redis_call(redisContext *connection, const char *const words[], redisReply **out,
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
