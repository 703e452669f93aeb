#include "http/fastcgi_input.h"

#include <string.h>

static size_t content_length(const FCGI_Header *header)
{
	return (size_t)header->contentLengthB1 << 8 | header->contentLengthB0;
}

/* Returns the start of `bytes` that belongs to one part of a record: header, content or padding. */
static struct slice take_part(struct fastcgi_input *input, struct slice bytes, struct buf *body)
{
	FCGI_Header *header = &input->header;
	struct slice part;
	if (input->header_bytes < sizeof(*header)) {
		part = slice_at(bytes, 0, sizeof(*header) - input->header_bytes);
		memcpy((char *)header + input->header_bytes, part.data, part.len);
		input->header_bytes += part.len;
		input->content_left = content_length(header);
		input->padding_left = header->paddingLength;
	} else if (input->content_left) {
		part = slice_at(bytes, 0, input->content_left);
		input->content_left -= part.len;
		if (input->has_head && header->type == FCGI_STDIN)
			buf_add_slice(body, part);
	} else {
		part = slice_at(bytes, 0, input->padding_left);
		input->padding_left -= part.len;
	}
	return part;
}

/* The parameters and the body each end with an empty record. */
static void end_record(struct fastcgi_input *input)
{
	bool is_empty = !content_length(&input->header);
	if (is_empty && input->header.type == FCGI_PARAMS)
		input->has_head = true;
	else if (is_empty && input->header.type == FCGI_STDIN)
		input->complete = input->has_head;
	input->header_bytes = 0;
}

void fastcgi_input_add(struct fastcgi_input *input, struct slice bytes, struct buf *head,
		       struct buf *body)
{
	while (bytes.len && !input->complete) {
		struct slice part = take_part(input, bytes, body);
		slice_skip(&bytes, part.len);
		if (!input->has_head)
			buf_add_slice(head, part);
		if (input->header_bytes == sizeof(input->header) && !input->content_left &&
		    !input->padding_left)
			end_record(input);
	}
}
