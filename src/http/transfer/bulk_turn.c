#include "http/transfer/bulk_turn.h"

#include "base/packet.h"
#include "http/transfer/channel.h"

int bulk_turn_start(int channel, const struct bulk_order *order, int file)
{
	CLEANUP(channel_close) struct channel turn = { -1, -1 };
	int r = channel_open(&turn, NULL);
	if (r == 0)
		r = packet_send(turn.sending, order, sizeof(*order), file);
	if (r == 0)
		r = packet_send(channel, "", 1, turn.receiving);
	return r < 0 ? r : take_fd(&turn.sending);
}

static int receive_whole(int fd, void *data, size_t len, int *passed_fd)
{
	ssize_t received = packet_receive(fd, data, len, passed_fd);
	if (received < 0)
		return (int)received;
	return (size_t)received != len || (passed_fd && *passed_fd < 0) ? -EPIPE : 0;
}

int bulk_turn_read_report(int turn, struct bulk_report *out)
{
	return receive_whole(turn, out, sizeof(*out), NULL);
}

int bulk_turn_take(int channel, struct bulk_order *order, int *file)
{
	auto_close int turn = -1;
	char byte;
	int r = receive_whole(channel, &byte, 1, &turn);
	if (r == 0)
		r = receive_whole(turn, order, sizeof(*order), file);
	return r < 0 ? r : take_fd(&turn);
}

void bulk_turn_report(int turn, const struct bulk_report *report)
{
	/* This fails only if the transfer process has died, and the client's connection with it. */
	packet_send(turn, report, sizeof(*report), -1);
}
