#include "store/redis/subscriber.h"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "store/redis/primary.h"

#define CONNECT_TIMEOUT_MS 1000
#define RETRY_MS 200
#define RETRY_AFTER_TIMEOUT_MS 2000
#define PING_INTERVAL_MS 2000
#define MAX_UNANSWERED_PINGS 2

struct store_subscriber {
	struct primary primary;
	char *channel;
	/* Watches the timer and the connection, so the caller's descriptor survives reconnects. */
	int epoll_fd;
	int timer_fd;
	struct redis_connection *connection;
	int unanswered_pings;
};

static void set_timer(const struct store_subscriber *subscriber, int64_t ms)
{
	/* One more nanosecond, since zero would stop the timer. */
	struct itimerspec when = { .it_value = { ms / 1000, ms % 1000 * NS_PER_MS + 1 } };
	timerfd_settime(subscriber->timer_fd, 0, &when, NULL);
}

static int add_to_epoll(const struct store_subscriber *subscriber, int fd, struct error *err)
{
	struct epoll_event event = { .events = EPOLLIN };
	if (epoll_ctl(subscriber->epoll_fd, EPOLL_CTL_ADD, fd, &event) < 0)
		return error_errno(err, "cannot watch the subscription");
	return 0;
}

static int open_descriptors(struct store_subscriber *subscriber, struct error *err)
{
	subscriber->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	subscriber->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (subscriber->epoll_fd < 0 || subscriber->timer_fd < 0)
		return error_errno(err, "cannot set up the subscription");
	set_timer(subscriber, 0);
	return add_to_epoll(subscriber, subscriber->timer_fd, err);
}

int store_subscriber_open(const struct settings *settings, const char *channel,
			  struct store_subscriber **out, struct error *err)
{
	struct store_subscriber *subscriber = xcalloc(1, sizeof(*subscriber));
	subscriber->channel = xstrdup(channel);
	int r = open_descriptors(subscriber, err);
	if (r == 0)
		r = primary_init(settings, &subscriber->primary, err);
	if (r < 0)
		store_subscriber_close(&subscriber);
	else
		*out = subscriber;
	return r;
}

void store_subscriber_close(struct store_subscriber **subscriber)
{
	if (!*subscriber)
		return;
	redis_close(&(*subscriber)->connection);
	close_fd(&(*subscriber)->timer_fd);
	close_fd(&(*subscriber)->epoll_fd);
	primary_free(&(*subscriber)->primary);
	free((*subscriber)->channel);
	free(TAKE_PTR(*subscriber));
}

int store_subscriber_fd(const struct store_subscriber *subscriber)
{
	return subscriber->epoll_fd;
}

/* Connects and sends SUBSCRIBE without waiting: receive() reads Redis's confirmation. */
static int subscribe(struct store_subscriber *subscriber, struct error *err)
{
	int r = primary_connect(&subscriber->primary, CONNECT_TIMEOUT_MS, &subscriber->connection,
				err);
	if (r < 0)
		return r;
	subscriber->unanswered_pings = 0;
	auto_args struct store_args args = { 0 };
	store_arg(&args, "SUBSCRIBE");
	store_arg(&args, subscriber->channel);
	auto_buf struct buf command = { 0 };
	redis_encode(&command, &args);
	r = redis_send(subscriber->connection, buf_slice(&command), SLICE(""), err);
	return r < 0 ? r : add_to_epoll(subscriber, redis_fd(subscriber->connection), err);
}

static int ping(struct store_subscriber *subscriber, struct error *err)
{
	if (subscriber->unanswered_pings++ == MAX_UNANSWERED_PINGS)
		return error_set(err, ECONNRESET, "it does not answer");
	if (primary_has_moved(&subscriber->primary))
		return error_set(err, ECONNRESET, "there is a new primary");
	return redis_send(subscriber->connection, SLICE("*1\r\n$4\r\nPING\r\n"), SLICE(""), err);
}

static int receive(struct store_subscriber *subscriber, store_notice_fn *notice, void *context,
		   struct error *err)
{
	int r = redis_receive(subscriber->connection, err);
	if (r < 0)
		return r == -EAGAIN ? 0 : r;
	subscriber->unanswered_pings = 0;
	for (;;) {
		auto_reply redisReply *reply = NULL;
		r = redis_next_reply(subscriber->connection, &reply, err);
		if (r < 0 || !reply)
			return r;
		if (reply->type == REDIS_REPLY_ERROR) {
			log_warn("Redis refuses the subscription to %s: %s", subscriber->channel,
				 reply->str);
			return error_set(err, ETIMEDOUT, "%s", reply->str);
		}
		struct slice kind = reply_slice(reply_at(reply, 0));
		if (slice_is(kind, "subscribe"))
			notice(context, NULL);
		else if (slice_is(kind, "message"))
			notice(context, reply_text(reply_at(reply, 2)));
	}
}

void store_subscriber_dispatch(struct store_subscriber *subscriber, store_notice_fn *notice,
			       void *context)
{
	struct error err;
	int r = subscriber->connection ? receive(subscriber, notice, context, &err) : 0;
	uint64_t expirations = 0;
	if (r == 0 && read(subscriber->timer_fd, &expirations, sizeof(expirations)) > 0) {
		r = subscriber->connection ? ping(subscriber, &err) : subscribe(subscriber, &err);
		set_timer(subscriber, PING_INTERVAL_MS);
	}
	if (r == 0)
		return;
	log_debug("no subscription to Redis at %s: %s", subscriber->primary.address.display,
		  err.message);
	redis_close(&subscriber->connection);
	set_timer(subscriber, r == -ETIMEDOUT ? RETRY_AFTER_TIMEOUT_MS : RETRY_MS);
}
