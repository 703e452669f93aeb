#include "protocol/frame.h"

#include <endian.h>
#include <signal.h>
#include <string.h>

/* A payload being read. One field that does not fit spoils the whole. */
struct reader {
	struct slice rest;
	bool bad;
};

int frame_next(struct slice *in, struct frame *out)
{
	if (in->len < FRAME_HEADER)
		return -EAGAIN;
	uint32_t wire;
	memcpy(&wire, in->data + 1, sizeof(wire));
	size_t len = be32toh(wire);
	if (len > FRAME_MAX_BYTES)
		return -EMSGSIZE;
	if (len > in->len - FRAME_HEADER)
		return -EAGAIN;
	*out = (struct frame){ (unsigned char)in->data[0], slice_at(*in, FRAME_HEADER, len) };
	slice_skip(in, FRAME_HEADER + len);
	return 0;
}

void frame_add(struct buf *out, enum frame_type type, struct slice payload)
{
	uint32_t wire = htobe32((uint32_t)payload.len);
	buf_add_byte(out, (char)type);
	buf_add(out, &wire, sizeof(wire));
	buf_add_slice(out, payload);
}

void frame_add_chunks(struct buf *out, enum frame_type type, struct slice content)
{
	for (size_t at = 0; at < content.len; at += FRAME_CHUNK_BYTES)
		frame_add(out, type, slice_at(content, at, FRAME_CHUNK_BYTES));
}

static void put_number(struct buf *out, uint64_t number)
{
	uint64_t wire = htobe64(number);
	buf_add(out, &wire, sizeof(wire));
}

static void put_text(struct buf *out, struct slice text)
{
	put_number(out, text.len);
	buf_add_slice(out, text);
}

static void put_list(struct buf *out, const struct strv *list)
{
	put_number(out, list->count);
	for (size_t i = 0; i < list->count; i++)
		put_text(out, slice_of(list->items[i]));
}

static uint64_t get_number(struct reader *reader)
{
	uint64_t wire;
	if (reader->rest.len < sizeof(wire)) {
		reader->bad = true;
		return 0;
	}
	memcpy(&wire, reader->rest.data, sizeof(wire));
	slice_skip(&reader->rest, sizeof(wire));
	return be64toh(wire);
}

static struct slice get_text(struct reader *reader)
{
	uint64_t len = get_number(reader);
	struct slice text = slice_at(reader->rest, 0, len);
	if (text.len != len || slice_contains(text, '\0'))
		reader->bad = true;
	slice_skip(&reader->rest, text.len);
	return text;
}

static void get_list(struct reader *reader, struct strv *out)
{
	for (uint64_t left = get_number(reader); left > 0 && !reader->bad; left--)
		strv_add_slice(out, get_text(reader));
}

static int finish(const struct reader *reader)
{
	return reader->bad || reader->rest.len > 0 ? -EBADMSG : 0;
}

void frame_add_number(struct buf *out, enum frame_type type, uint64_t number)
{
	uint64_t wire = htobe64(number);
	frame_add(out, type, (struct slice){ (const char *)&wire, sizeof(wire) });
}

int frame_parse_number(struct slice payload, uint64_t *out)
{
	struct reader reader = { payload };
	*out = get_number(&reader);
	return finish(&reader);
}

void frame_add_entry(struct buf *out, const struct frame_entry *entry)
{
	auto_buf struct buf payload = { 0 };
	put_number(&payload, entry->mode);
	put_number(&payload, entry->modified_ns);
	put_text(&payload, entry->path);
	put_text(&payload, entry->link_target);
	frame_add(out, FRAME_ENTRY, buf_slice(&payload));
}

int frame_parse_entry(struct slice payload, struct frame_entry *out)
{
	struct reader reader = { payload };
	out->mode = get_number(&reader);
	out->modified_ns = get_number(&reader);
	out->path = get_text(&reader);
	out->link_target = get_text(&reader);
	return finish(&reader);
}

void frame_add_run(struct buf *out, enum frame_type type, const struct frame_run *run)
{
	auto_buf struct buf payload = { 0 };
	put_number(&payload, run->wall_ms);
	put_number(&payload, run->max_output_bytes);
	put_number(&payload, run->stack_bytes);
	put_number(&payload, run->open_files);
	put_number(&payload, run->nproc);
	put_text(&payload, run->command);
	put_list(&payload, &run->args);
	put_list(&payload, &run->env);
	frame_add(out, type, buf_slice(&payload));
}

int frame_parse_run(struct slice payload, struct frame_run *out)
{
	struct reader reader = { payload };
	*out = (struct frame_run){ 0 };
	out->wall_ms = get_number(&reader);
	out->max_output_bytes = get_number(&reader);
	out->stack_bytes = get_number(&reader);
	out->open_files = get_number(&reader);
	out->nproc = get_number(&reader);
	out->command = get_text(&reader);
	get_list(&reader, &out->args);
	get_list(&reader, &out->env);
	return finish(&reader);
}

void frame_add_options(struct buf *out, const struct frame_options *options)
{
	auto_buf struct buf payload = { 0 };
	put_number(&payload, options->flags);
	put_number(&payload, options->max_stdout_bytes);
	put_number(&payload, options->output_limit_bytes);
	put_number(&payload, options->cpu_limit_ns);
	put_number(&payload, options->file_bytes);
	put_number(&payload, options->address_space_bytes);
	frame_add(out, FRAME_OPTIONS, buf_slice(&payload));
}

int frame_parse_options(struct slice payload, struct frame_options *out)
{
	struct reader reader = { payload };
	out->flags = get_number(&reader);
	out->max_stdout_bytes = get_number(&reader);
	out->output_limit_bytes = get_number(&reader);
	out->cpu_limit_ns = get_number(&reader);
	out->file_bytes = get_number(&reader);
	out->address_space_bytes = get_number(&reader);
	return finish(&reader);
}

void frame_add_usage(struct buf *out, const struct frame_usage *usage)
{
	auto_buf struct buf payload = { 0 };
	put_number(&payload, usage->own_cpu_ns);
	put_number(&payload, usage->held_bytes);
	put_number(&payload, usage->sampled_bytes);
	put_number(&payload, usage->library_bytes);
	put_number(&payload, usage->new_file_bytes);
	frame_add(out, FRAME_USAGE, buf_slice(&payload));
}

int frame_parse_usage(struct slice payload, struct frame_usage *out)
{
	struct reader reader = { payload };
	out->own_cpu_ns = get_number(&reader);
	out->held_bytes = get_number(&reader);
	out->sampled_bytes = get_number(&reader);
	out->library_bytes = get_number(&reader);
	out->new_file_bytes = get_number(&reader);
	return finish(&reader);
}

void frame_add_list(struct buf *out, enum frame_type type, const struct strv *list)
{
	auto_buf struct buf payload = { 0 };
	put_list(&payload, list);
	frame_add(out, type, buf_slice(&payload));
}

int frame_parse_list(struct slice payload, struct strv *out)
{
	struct reader reader = { payload };
	get_list(&reader, out);
	return finish(&reader);
}

void frame_add_exit(struct buf *out, const struct frame_exit *ending)
{
	auto_buf struct buf payload = { 0 };
	put_number(&payload, ending->code);
	put_number(&payload, ending->signal);
	put_number(&payload, ending->flags);
	put_number(&payload, ending->wall_ns);
	put_number(&payload, ending->cpu_ns);
	put_number(&payload, ending->peak_bytes);
	frame_add(out, FRAME_EXIT, buf_slice(&payload));
}

int frame_parse_exit(struct slice payload, struct frame_exit *out)
{
	struct reader reader = { payload };
	out->code = get_number(&reader);
	out->signal = get_number(&reader);
	out->flags = get_number(&reader);
	out->wall_ns = get_number(&reader);
	out->cpu_ns = get_number(&reader);
	out->peak_bytes = get_number(&reader);
	if (out->code > UINT8_MAX || out->signal >= NSIG)
		return -EBADMSG;
	return finish(&reader);
}

void frame_add_collect(struct buf *out, const struct frame_collect *collect)
{
	auto_buf struct buf payload = { 0 };
	put_number(&payload, collect->max_files);
	put_number(&payload, collect->max_bytes);
	put_list(&payload, &collect->globs);
	frame_add(out, FRAME_COLLECT, buf_slice(&payload));
}

int frame_parse_collect(struct slice payload, struct frame_collect *out)
{
	struct reader reader = { payload };
	*out = (struct frame_collect){ 0 };
	out->max_files = get_number(&reader);
	out->max_bytes = get_number(&reader);
	get_list(&reader, &out->globs);
	return finish(&reader);
}
