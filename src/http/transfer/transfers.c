#include "http/transfer/transfers.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "http/fastcgi.h"
#include "http/key_watch.h"
#include "http/transfer/bulk_turn.h"
#include "http/transfer/transfer_line.h"

/* The most that one connection moves before the others get a chance. */
#define READ_BYTES (64 * KIB)
#define SEND_BYTES (256 * KIB)

LIST_HEAD(connection_list, connection);

/* One piece of large work. It has several connections if they share its answer. */
struct transfer {
	/* First, so that a place of the line can be cast to its transfer. */
	struct place place;
	struct bulk_order order;
	int file;
	struct fastcgi_input input;
	size_t expected_body_bytes;
	size_t answer_bytes;
	/* As in struct transfer_request. */
	struct buf answer_name, if_full, if_revoked;
	struct connection_list connections;
};

struct connection {
	int fd;
	/* NULL once it has been refused, and only waits for nginx to close. */
	struct transfer *transfer;
	struct watched_key *key;
	off_t sent_bytes;
	LIST_ENTRY(connection) in_all, in_transfer;
};

struct turn {
	/* NULL while a bulk process is free. */
	struct transfer *transfer;
	int socket;
};

struct transfers {
	size_t max_body_bytes;
	int epoll;
	int bulk_channel;
	int blob_bulk_channel;
	struct transfer_line line;
	/* The bulk pool's, and then the blob-bulk pool's. */
	struct turn turns[2 * BULK_PROCESSES];
	struct connection_list connections;
	struct key_watch keys;
	int64_t refusals;
};

struct transfers *transfers_new(const struct settings *settings, int epoll, int bulk_channel,
				int blob_bulk_channel)
{
	struct transfers *transfers = xcalloc(1, sizeof(*transfers));
	/* One byte more than the limit shows the handler that it was passed. */
	transfers->max_body_bytes = (size_t)settings->max_request_bytes + 1;
	transfers->epoll = epoll;
	transfers->bulk_channel = bulk_channel;
	transfers->blob_bulk_channel = blob_bulk_channel;
	line_init(&transfers->line, (size_t)settings->transfer_memory_mb * MIB);
	return transfers;
}

bool transfers_are_idle(const struct transfers *transfers)
{
	return LIST_EMPTY(&transfers->connections) && TAILQ_EMPTY(&transfers->line.places);
}

int64_t transfers_take_refusals(struct transfers *transfers)
{
	int64_t refusals = transfers->refusals;
	transfers->refusals = 0;
	return refusals;
}

/* A transfer lasts while it has a connection, or a bulk process works on it. */
static void free_if_unused(struct transfers *transfers, struct transfer *transfer)
{
	if (!LIST_EMPTY(&transfer->connections) || transfer->place.state == PLACE_IN_TURN)
		return;
	line_leave(&transfers->line, &transfer->place);
	close_fd(&transfer->file);
	buf_free(&transfer->answer_name);
	buf_free(&transfer->if_full);
	buf_free(&transfer->if_revoked);
	free(transfer);
}

static void detach(struct transfers *transfers, struct connection *connection)
{
	key_watch_remove(&connection->key);
	struct transfer *transfer = TAKE_PTR(connection->transfer);
	if (!transfer)
		return;
	LIST_REMOVE(connection, in_transfer);
	free_if_unused(transfers, transfer);
}

static void close_connection(struct transfers *transfers, struct connection *connection)
{
	detach(transfers, connection);
	LIST_REMOVE(connection, in_all);
	/* Its sender may not have closed it yet, and epoll would go on watching it until then. */
	epoll_ctl(transfers->epoll, EPOLL_CTL_DEL, connection->fd, NULL);
	close_fd(&connection->fd);
	free(connection);
}

static void watch(struct transfers *transfers, struct connection *connection)
{
	static const uint32_t wanted[] = {
		[PLACE_STARTING] = EPOLLIN,
		[PLACE_RECEIVING] = EPOLLIN,
		[PLACE_SENDING] = EPOLLOUT,
	};
	struct epoll_event event = { EPOLLRDHUP, { .ptr = connection } };
	if (connection->transfer)
		event.events |= wanted[connection->transfer->place.state];
	epoll_ctl(transfers->epoll, EPOLL_CTL_MOD, connection->fd, &event);
}

static void advance(struct transfers *transfers, struct transfer *transfer, enum place_state state,
		    size_t held_bytes)
{
	line_advance(&transfers->line, &transfer->place, state, held_bytes, clock_ms());
	struct connection *connection = LIST_FIRST(&transfer->connections);
	for (; connection; connection = LIST_NEXT(connection, in_transfer))
		watch(transfers, connection);
}

/*
 * Sends `refusal` in place of the answer, or cuts an answer that has begun. The connection stays
 * until nginx closes it: while it is still sending, nginx would take our close for a crash.
 */
static void refuse(struct transfers *transfers, struct connection *connection, struct slice refusal)
{
	if (!connection->sent_bytes)
		send(connection->fd, refusal.data, refusal.len, MSG_NOSIGNAL);
	shutdown(connection->fd, SHUT_WR);
	detach(transfers, connection);
	watch(transfers, connection);
}

/* Frees the transfer, which is not in its turn. */
static void drop(struct transfers *transfers, struct transfer *transfer, struct slice refusal)
{
	struct connection *connection = LIST_FIRST(&transfer->connections);
	if (!connection)
		free_if_unused(transfers, transfer);
	while (connection) {
		struct connection *next = LIST_NEXT(connection, in_transfer);
		refuse(transfers, connection, refusal);
		transfers->refusals++;
		connection = next;
	}
}

static void drop_as_full(struct transfers *transfers, struct transfer *transfer)
{
	drop(transfers, transfer, buf_slice(&transfer->if_full));
}

/* Moves a transfer on once its body is complete, or has turned out to be large. */
static void note_body(struct transfers *transfers, struct transfer *transfer)
{
	bool is_large = transfer->order.body_bytes >= LARGE_BYTES;
	bool has_memory = transfer->place.state == PLACE_RECEIVING;
	if (transfer->input.complete)
		advance(transfers, transfer, PLACE_NEEDS_TURN,
			has_memory ? transfer->order.body_bytes : 0);
	else if (is_large && !has_memory)
		advance(transfers, transfer, PLACE_NEEDS_MEMORY, 0);
}

static int keep_body(struct transfers *transfers, struct transfer *transfer, struct slice bytes)
{
	if (transfer->order.kind == TRANSFER_READ)
		return 0;
	if (transfer->order.kind == TRANSFER_WRITE)
		bytes = slice_at(bytes, 0, transfers->max_body_bytes - transfer->order.body_bytes);
	transfer->order.body_bytes += bytes.len;
	return io_write_all(transfer->file, bytes, 0);
}

static struct transfer *find_shared(struct transfers *transfers,
				    const struct transfer_request *request)
{
	struct place *place =
		request->answer_name.len ? TAILQ_FIRST(&transfers->line.places) : NULL;
	for (; place; place = TAILQ_NEXT(place, in_line)) {
		struct transfer *transfer = (struct transfer *)place;
		/* A refusal has the headers that the answer will have. */
		if (transfer->order.kind == request->kind &&
		    slice_equal(buf_slice(&transfer->answer_name), request->answer_name) &&
		    slice_equal(buf_slice(&transfer->if_full), request->if_full) &&
		    strcmp(transfer->order.caller.tenant, request->caller.tenant) == 0)
			return transfer;
	}
	return NULL;
}

static struct transfer *new_transfer(struct transfers *transfers,
				     const struct transfer_request *request)
{
	struct transfer *transfer = xcalloc(1, sizeof(*transfer));
	transfer->place.answer_may_be_large = request->kind != TRANSFER_WRITE;
	transfer->place.needs_blob_store = request->needs_blob_store;
	transfer->order =
		(struct bulk_order){ request->kind, request->caller, request->head.len, 0 };
	transfer->file = -1;
	transfer->input = request->input;
	transfer->expected_body_bytes = request->expected_body_bytes;
	buf_add_slice(&transfer->answer_name, request->answer_name);
	buf_add_slice(&transfer->if_full, request->if_full);
	buf_add_slice(&transfer->if_revoked, request->if_revoked);
	line_join(&transfers->line, &transfer->place, request->caller.tenant, clock_ms());
	return transfer;
}

static void open_file(struct transfers *transfers, struct transfer *transfer,
		      const struct transfer_request *request)
{
	transfer->file = memfd_create("transfer", MFD_CLOEXEC);
	int r = transfer->file < 0 ? -errno : io_write_all(transfer->file, request->head, 0);
	if (r == 0)
		r = keep_body(transfers, transfer, request->body);
	if (r == 0) {
		note_body(transfers, transfer);
		return;
	}
	log_warn("cannot keep a large request: %s", strerror(-r));
	drop_as_full(transfers, transfer);
}

void transfers_add(struct transfers *transfers, const struct transfer_request *request, int fd)
{
	struct connection *connection = xcalloc(1, sizeof(*connection));
	connection->fd = fd;
	LIST_INSERT_HEAD(&transfers->connections, connection, in_all);
	struct epoll_event event = { EPOLLRDHUP, { .ptr = connection } };
	if (io_set_nonblocking(fd, true) < 0 ||
	    epoll_ctl(transfers->epoll, EPOLL_CTL_ADD, fd, &event) < 0) {
		log_warn("cannot watch a large request: %s", strerror(errno));
		close_connection(transfers, connection);
		return;
	}
	struct transfer *shared = find_shared(transfers, request);
	struct transfer *transfer = shared ? shared : new_transfer(transfers, request);
	connection->transfer = transfer;
	connection->key = key_watch_add(&transfers->keys, request->caller.key_id);
	LIST_INSERT_HEAD(&transfer->connections, connection, in_transfer);
	watch(transfers, connection);
	if (!shared)
		open_file(transfers, transfer, request);
}

/* These two return false when the connection is over. */

static bool receive_some(struct transfers *transfers, struct connection *connection)
{
	struct transfer *transfer = connection->transfer;
	char chunk[READ_BYTES];
	ssize_t count = recv(connection->fd, chunk, sizeof(chunk), 0);
	if (count <= 0)
		return count < 0 && errno == EAGAIN;
	auto_buf struct buf body = { 0 };
	fastcgi_input_add(&transfer->input, (struct slice){ chunk, (size_t)count }, NULL, &body);
	if (keep_body(transfers, transfer, buf_slice(&body)) < 0)
		return false;
	transfer->place.moved_ms = clock_ms();
	note_body(transfers, transfer);
	return true;
}

static bool send_some(struct connection *connection)
{
	struct transfer *transfer = connection->transfer;
	ssize_t count =
		sendfile(connection->fd, transfer->file, &connection->sent_bytes, SEND_BYTES);
	if (count <= 0)
		return count < 0 && errno == EAGAIN;
	transfer->place.moved_ms = clock_ms();
	return (size_t)connection->sent_bytes < transfer->answer_bytes;
}

void transfers_on_event(struct transfers *transfers, struct connection *connection, uint32_t events)
{
	bool goes_on = !(events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR));
	if (goes_on && (events & EPOLLIN))
		goes_on = receive_some(transfers, connection);
	else if (goes_on && (events & EPOLLOUT))
		goes_on = send_some(connection);
	if (!goes_on)
		close_connection(transfers, connection);
}

static void start_turn(struct transfers *transfers, struct turn *turn, struct transfer *transfer)
{
	int channel = transfer->place.needs_blob_store ? transfers->blob_bulk_channel
						       : transfers->bulk_channel;
	int socket = bulk_turn_start(channel, &transfer->order, transfer->file);
	if (socket < 0) {
		log_warn("cannot reach the bulk pool: %s", strerror(-socket));
		drop_as_full(transfers, transfer);
		return;
	}
	/* Should this fail, the turn's end is seen at the next upkeep. */
	struct epoll_event event = { EPOLLIN, { .ptr = NULL } };
	epoll_ctl(transfers->epoll, EPOLL_CTL_ADD, socket, &event);
	*turn = (struct turn){ transfer, socket };
	advance(transfers, transfer, PLACE_IN_TURN, transfer->place.held_bytes);
}

static void end_turn(struct transfers *transfers, struct turn *turn,
		     const struct bulk_report *report)
{
	struct transfer *transfer = TAKE_PTR(turn->transfer);
	close_fd(&turn->socket);
	if (report->needs_blob_store) {
		transfer->place.needs_blob_store = true;
		advance(transfers, transfer, PLACE_NEEDS_TURN, transfer->place.held_bytes);
		free_if_unused(transfers, transfer);
		return;
	}
	transfer->answer_bytes = report->answer_bytes;
	if (!report->succeeded)
		buf_free(&transfer->answer_name);
	advance(transfers, transfer, PLACE_SENDING, report->answer_bytes);
	if (report->answer_bytes)
		free_if_unused(transfers, transfer);
	else if (transfer->order.kind == TRANSFER_WRITE)
		/* Its job may have been accepted, which a refusal would deny. nginx answers 502. */
		drop(transfers, transfer, SLICE(""));
	else
		drop_as_full(transfers, transfer);
}

void transfers_work(struct transfers *transfers)
{
	struct transfer_line *line = &transfers->line;
	for (size_t i = 0; i < ARRAY_SIZE(transfers->turns); i++) {
		struct turn *turn = &transfers->turns[i];
		struct bulk_report report;
		int r = turn->transfer ? bulk_turn_read_report(turn->socket, &report) : -EAGAIN;
		if (r != -EAGAIN)
			end_turn(transfers, turn, r == 0 ? &report : &(struct bulk_report){ 0 });
	}
	struct place *place;
	while ((place = line_next_to_drop(line, clock_ms())))
		drop_as_full(transfers, (struct transfer *)place);
	for (size_t i = 0; i < ARRAY_SIZE(transfers->turns); i++)
		if (!transfers->turns[i].transfer &&
		    (place = line_next_for_turn(line, i >= BULK_PROCESSES)))
			start_turn(transfers, &transfers->turns[i], (struct transfer *)place);
	while ((place = line_next_for_memory(line))) {
		struct transfer *transfer = (struct transfer *)place;
		advance(transfers, transfer, PLACE_RECEIVING, transfer->expected_body_bytes);
	}
}

void transfers_end_revoked(struct transfers *transfers, struct store *store)
{
	if (!key_watch_check(&transfers->keys, store))
		return;
	struct connection *connection = LIST_FIRST(&transfers->connections);
	for (; connection; connection = LIST_NEXT(connection, in_all)) {
		const struct transfer *transfer = connection->transfer;
		if (!transfer || !key_is_revoked(connection->key))
			continue;
		/* Once its turn has begun its job may be accepted, which a 401 would deny. */
		if (transfer->order.kind != TRANSFER_WRITE || transfer->place.state < PLACE_IN_TURN)
			refuse(transfers, connection, buf_slice(&transfer->if_revoked));
	}
}

void transfers_refuse_waiting(struct transfers *transfers)
{
	struct place *next;
	for (struct place *place = TAILQ_FIRST(&transfers->line.places); place; place = next) {
		next = TAILQ_NEXT(place, in_line);
		if (place->state < PLACE_IN_TURN)
			drop_as_full(transfers, (struct transfer *)place);
	}
}

void transfers_free(struct transfers **transfers)
{
	if (!*transfers)
		return;
	struct connection *next;
	for (struct connection *each = LIST_FIRST(&(*transfers)->connections); each; each = next) {
		next = LIST_NEXT(each, in_all);
		close_connection(*transfers, each);
	}
	for (size_t i = 0; i < ARRAY_SIZE((*transfers)->turns); i++)
		if ((*transfers)->turns[i].transfer)
			end_turn(*transfers, &(*transfers)->turns[i], &(struct bulk_report){ 0 });
	free(TAKE_PTR(*transfers));
}
