/*
 * A queue of packets from one kind of the API's processes to another. It has no path, and the
 * master keeps it open, so a packet outlives the process that was to read it.
 */
#pragma once

#include "base/error.h"

#define CHANNEL_MAX_PACKET_BYTES (192 * KIB)

/* Non-blocking sockets, for base/packet.h. */
struct channel {
	int sending;
	int receiving;
};

int channel_open(struct channel *channel, struct error *err);
void channel_close(struct channel *channel);
