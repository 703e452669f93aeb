/*
 * The connections of the transfer process. Each large request lies in a file in memory: its body
 * until its turn, and its answer after. A body that has no memory yet is simply not read, which
 * holds up nginx, and through TCP the client.
 */
#pragma once

#include "http/transfer/transfer_request.h"

struct transfers;
struct connection;

/*
 * Connections are added to `epoll`, each with its struct connection as the event's pointer, and the
 * sockets of turns with NULL. The channels lead to the bulk pool and the blob-bulk pool.
 */
struct transfers *transfers_new(const struct settings *settings, int epoll, int bulk_channel,
				int blob_bulk_channel);
void transfers_free(struct transfers **transfers);
bool transfers_are_idle(const struct transfers *transfers);

/* Takes ownership of the connection. */
void transfers_add(struct transfers *transfers, const struct transfer_request *request, int fd);
/* Handles an event of epoll's. It frees no connection but this one. */
void transfers_on_event(struct transfers *transfers, struct connection *connection,
			uint32_t events);
/* Ends the turns that are over, and does what the line decides. Call it after any event. */
void transfers_work(struct transfers *transfers);

/* Asks Redis which keys have been revoked, and ends their connections. */
void transfers_end_revoked(struct transfers *transfers, struct store *store);
/* Refuses every request that has not had its turn. */
void transfers_refuse_waiting(struct transfers *transfers);
/* How many clients have been refused or dropped since the last call. */
int64_t transfers_take_refusals(struct transfers *transfers);
