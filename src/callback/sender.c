/*
 * The sender takes the callbacks that are due from Redis, has all of their requests under way at
 * once in one libcurl multi handle, and tells Redis how each went. It runs as CEE_USER, has no
 * route to the launcher, and is the only part of cee that connects to an address which a tenant
 * chose.
 *
 * It keeps nothing that matters: what it holds when it dies is due again when the leases are over.
 */
#include "callback/sender.h"

#include <inttypes.h>
#include <malloc.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/prefork.h"
#include "base/process.h"
#include "callback/body.h"
#include "callback/outcome.h"
#include "store/redis/subscriber.h"

/* A new callback wakes the sender. This is for those whose pause or lease has ended. */
#define CLAIM_EVERY_MS 1000
/* At a stop, for the requests that are under way. */
#define LAST_ANSWERS_MS 2000
#define MAX_IDLE_CONNECTIONS 64L

static const char UNREADABLE[] = "the job's result cannot be read";

struct sender {
	const struct settings *settings;
	const struct callback_form *const *forms;
	struct store *store;
	struct store_subscriber *subscriber;
	CURLM *multi;
	struct body_fetcher fetcher;
	/* Oldest first. One that has no request yet waits for the fetcher. */
	struct delivery *deliveries;
	/* The tries whose outcomes Redis has yet to take. */
	struct callback_try *ended;
	int64_t claim_at_ms;
};

/* A receiver may be away for a day, so only a callback's first and last failures are warnings. */
static void log_outcome(const struct callback_try *try, const char *detail)
{
	const struct callback_outcome *outcome = &try->outcome;
	bool is_last = outcome->state == CALLBACK_ABANDONED;
	bool is_news = is_last || (outcome->state == CALLBACK_PENDING && try->number == 1);
	auto_free char *answer = xasprintf("it answers %d", outcome->status);
	log_set_job(try->id);
	log_line(is_news ? LEVEL_WARN : LEVEL_DEBUG, "callback to %s, try %" PRId64 "%s: %s%s%s",
		 try->receiver, try->number, is_last ? " and the last" : "",
		 outcome->cause ? outcome->cause : answer, *detail ? ": " : "", detail);
	log_set_job(NULL);
}

/* Frees the delivery. `detail` is for the log alone. */
static void end_delivery(struct sender *sender, struct delivery *delivery,
			 struct callback_outcome outcome, const char *detail)
{
	struct callback_try *try = delivery->try;
	try->outcome = outcome;
	log_outcome(try, detail);
	try->next = sender->ended;
	sender->ended = try;
	sender->claim_at_ms = 0;

	struct delivery **link = &sender->deliveries;
	while (*link && *link != delivery)
		link = &(*link)->next;
	*link = delivery->next;
	if (delivery->request)
		curl_multi_remove_handle(sender->multi, delivery->request);
	delivery_free(delivery);
	if (try->units > 1)
		malloc_trim(0);
}

static void fail_unsent(struct sender *sender, struct delivery *delivery, const char *cause,
			const char *detail)
{
	end_delivery(sender, delivery, outcome_of_own_failure(delivery->try, cause), detail);
}

static void send_body(struct sender *sender, struct delivery *delivery)
{
	struct error err;
	if (delivery_make_request(delivery, sender->settings, &err) < 0)
		fail_unsent(sender, delivery, "it cannot be signed", err.message);
	else if (curl_multi_add_handle(sender->multi, delivery->request) != CURLM_OK)
		fail_unsent(sender, delivery, "the request cannot be started", "");
}

static struct delivery *add_delivery(struct sender *sender, struct callback_try *try)
{
	struct delivery **link = &sender->deliveries;
	while (*link)
		link = &(*link)->next;
	struct delivery *delivery = *link = xcalloc(1, sizeof(*delivery));
	delivery->try = try;
	for (const struct callback_form *const *form = sender->forms; *form; form++)
		if (strcmp((*form)->name, try->form) == 0)
			delivery->form = *form;
	return delivery;
}

/* What this worker cannot send is retried: another may have newer settings, or be newer itself. */
static void start_delivery(struct sender *sender, struct callback_try *try)
{
	struct delivery *delivery = add_delivery(sender, try);
	struct error err;
	if (!delivery->form) {
		fail_unsent(sender, delivery, "the worker does not know this kind of callback",
			    try->form);
		return;
	}
	if (callback_url_parse(&sender->settings->callback_allowed_hosts, slice_of(try->url),
			       &delivery->url, NULL) < 0) {
		fail_unsent(sender, delivery,
			    "the host is not in the worker's CALLBACK_ALLOWED_HOSTS", "");
		return;
	}
	int r = body_make(sender->store, NULL, delivery, &err);
	if (r == 0)
		send_body(sender, delivery);
	else if (r != -EREMOTE)
		fail_unsent(sender, delivery, UNREADABLE, err.message);
}

static void tend_fetcher(struct sender *sender)
{
	struct body_fetcher *fetcher = &sender->fetcher;
	struct delivery *done = body_fetcher_collect(fetcher);
	if (done && fetcher->result < 0)
		fail_unsent(sender, done, UNREADABLE, fetcher->err.message);
	else if (done)
		send_body(sender, done);

	struct delivery *waiting = sender->deliveries;
	while (waiting && waiting->request)
		waiting = waiting->next;
	struct error err;
	if (waiting && !fetcher->delivery && body_fetcher_start(fetcher, waiting, &err) < 0)
		fail_unsent(sender, waiting, UNREADABLE, err.message);
}

static void tend_requests(struct sender *sender)
{
	int count;
	curl_multi_perform(sender->multi, &count);
	for (const CURLMsg *message; (message = curl_multi_info_read(sender->multi, &count));) {
		char *owner = NULL;
		curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
		struct delivery *delivery = (struct delivery *)(void *)owner;
		end_delivery(sender, delivery, delivery_outcome(delivery, message->data.result),
			     delivery->failure);
	}
}

/* The heartbeat logs that Redis is away. Nothing is claimed until it has taken every outcome. */
static bool settle(struct sender *sender)
{
	struct error err;
	if (sender->ended && callbacks_settle(sender->store, sender->ended, &err) < 0) {
		log_debug("cannot store the outcomes of callbacks: %s", err.message);
		return false;
	}
	callback_tries_free(&sender->ended);
	return true;
}

static void claim(struct sender *sender)
{
	auto_args struct store_args held = { 0 };
	for (const struct delivery *each = sender->deliveries; each; each = each->next)
		callbacks_note_held(&held, each->try);
	struct callback_try *claimed = NULL;
	struct error err;
	if (callbacks_claim(sender->store, &held, &claimed, &err) < 0)
		log_debug("cannot look for callbacks: %s", err.message);
	if (claimed)
		sender->claim_at_ms = 0;
	while (claimed) {
		struct callback_try *try = claimed;
		claimed = TAKE_PTR(try->next);
		start_delivery(sender, try);
	}
}

static void note_new_callback(void *context, UNUSED const char *job_id)
{
	struct sender *sender = context;
	sender->claim_at_ms = 0;
}

static void serve(struct sender *sender)
{
	while (!prefork_stopping()) {
		if (clock_ms() >= sender->claim_at_ms) {
			sender->claim_at_ms = clock_ms() + CLAIM_EVERY_MS;
			if (settle(sender))
				claim(sender);
		}
		tend_fetcher(sender);
		tend_requests(sender);
		struct curl_waitfd others[] = {
			{ store_subscriber_fd(sender->subscriber), CURL_WAIT_POLLIN },
			{ prefork_stop_fd(), CURL_WAIT_POLLIN },
		};
		curl_multi_poll(sender->multi, others, ARRAY_SIZE(others),
				clock_left_ms(sender->claim_at_ms), NULL);
		if (others[0].revents)
			store_subscriber_dispatch(sender->subscriber, note_new_callback, sender);
	}
}

/* What is still without an answer goes back, so that another worker need not await its lease. */
static void wind_down(struct sender *sender)
{
	int64_t deadline_ms = clock_ms() + LAST_ANSWERS_MS;
	while (sender->deliveries && clock_ms() < deadline_ms) {
		curl_multi_poll(sender->multi, NULL, 0, clock_left_ms(deadline_ms), NULL);
		tend_fetcher(sender);
		tend_requests(sender);
	}
	const struct callback_outcome returned = { CALLBACK_PENDING,
						   .cause = "the worker stopped" };
	for (struct delivery *each = sender->deliveries, *next; each; each = next) {
		next = each->next;
		if (each != sender->fetcher.delivery)
			end_delivery(sender, each, returned, "");
	}
	settle(sender);
}

static int sender_open(struct sender *sender, struct error *err)
{
	process_raise_file_limit();
	if (curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK)
		sender->multi = curl_multi_init();
	if (!sender->multi)
		return error_set(err, EIO, "cannot start libcurl");
	curl_multi_setopt(sender->multi, CURLMOPT_MAXCONNECTS, MAX_IDLE_CONNECTIONS);
	int r = store_open(sender->settings, &sender->store, err);
	if (r == 0)
		r = store_subscriber_open(sender->settings, STORE_CALLBACKS_CHANNEL,
					  &sender->subscriber, err);
	return r < 0 ? r
		     : body_fetcher_open(&sender->fetcher, sender->settings, sender->multi, err);
}

int callback_sender_run(const struct settings *settings, const struct callback_form *const forms[])
{
	struct sender sender = { .settings = settings, .forms = forms };
	struct error err;
	int r = sender_open(&sender, &err);
	if (r < 0) {
		log_error("%s", err.message);
	} else {
		serve(&sender);
		wind_down(&sender);
	}
	/* The thread may be waiting for a silent blob store, with `sender` in use. */
	if (sender.fetcher.delivery)
		_exit(0);
	body_fetcher_close(&sender.fetcher);
	callback_tries_free(&sender.ended);
	curl_multi_cleanup(sender.multi);
	store_subscriber_close(&sender.subscriber);
	store_close(&sender.store);
	return r < 0 ? PREFORK_EXIT_FATAL : 0;
}
