/*
 * The parked requests of one stream process: readers of /result, and waiters for a result.
 *
 * A stream holds no backlog. It remembers its place in the job's events, and reads on from Redis
 * only when its client has taken what it was sent. So a slow reader costs one batch, and delays
 * nobody. Tenants take turns to read. A large result is left to the transfer process.
 */
#pragma once

#include "http/front_end.h"
#include "store/redis/store.h"

struct streams;
struct stream;

/*
 * Connections are added to `epoll`, each with its struct stream as the event's pointer. `transfers`
 * is the socket to the transfer process.
 */
struct streams *streams_new(struct store *store, const struct served_apis *apis, int epoll,
			    int transfers);
void streams_free(struct streams **streams);
size_t streams_count(const struct streams *streams);

/* Takes ownership of a new connection. */
void streams_add(struct streams *streams, int fd);
/* Handles an event of epoll's. It frees no stream but this one. */
void streams_on_event(struct streams *streams, struct stream *stream, uint32_t events);
/* A store_notice_fn, for a struct streams. */
void streams_on_notice(void *context, const char *job_id);

/* Does a few milliseconds of what is due. Returns the time at which there is more. */
int64_t streams_work(struct streams *streams);

/* Asks Redis which keys have been revoked, and ends their streams without a result. */
void streams_end_revoked(struct streams *streams);
/*
 * Ends every stream without its result. A reader is to reconnect, and a waiter gets its front end's
 * answer; but one that waits to the end goes back to nginx, which passes it to the next process.
 */
void streams_dismiss(struct streams *streams);
