/* Makes archives for tests: tars with libarchive, and zips field by field, so that they can lie. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "job/archive/archive.h"
#include "job/archive/archive_gzip.h"
#include "unit.h"

#define ZIP_ENCRYPTED 0x0001
#define ZIP_UTF8 0x0800
#define ZIP_LOCAL_HEADER_BYTES 30

struct member {
	const char *name;
	/* A file's bytes, or a link's target. */
	const char *text;
	/* 0 is a plain file in a tar, and in a zip an entry made on Windows. */
	mode_t mode;
	/* Only in a tar. */
	bool hard_link;
	size_t zero_bytes;
	/* Only in a zip. */
	unsigned flags;
	unsigned method;
	size_t claimed_size;
};

/* An array of members, as the two arguments that the functions below take. */
#define MEMBERS(...)                                                                               \
	(const struct member[]){ __VA_ARGS__ },                                                    \
		sizeof((const struct member[]){ __VA_ARGS__ }) / sizeof(struct member)

static la_ssize_t write_to_buf(UNUSED struct archive *tar, void *out, const void *data, size_t len)
{
	buf_add(out, data, len);
	return (la_ssize_t)len;
}

static inline struct buf make_tar(const struct member *members, size_t count)
{
	struct buf out = { 0 };
	struct archive *tar = archive_write_new();
	archive_write_set_format_gnutar(tar);
	archive_write_open(tar, &out, NULL, write_to_buf, NULL);
	for (const struct member *member = members; member < members + count; member++) {
		struct archive_entry *entry = archive_entry_new();
		struct slice text = slice_of(member->text);
		archive_entry_set_pathname(entry, member->name);
		archive_entry_set_mode(entry, member->mode ? member->mode : S_IFREG | 0644);
		if (member->hard_link)
			archive_entry_set_hardlink(entry, member->text);
		else if (S_ISLNK(member->mode))
			archive_entry_set_symlink(entry, member->text);
		else
			archive_entry_set_size(entry, (la_int64_t)(text.len + member->zero_bytes));
		assert_int_equal(archive_write_header(tar, entry), ARCHIVE_OK);
		if (text.len)
			archive_write_data(tar, text.data, text.len);
		archive_entry_free(entry);
	}
	archive_write_free(tar);
	return out;
}

static void add_little_endian(struct buf *out, uint64_t value, int bytes)
{
	for (int i = 0; i < bytes; i++, value >>= 8)
		buf_add_byte(out, (char)value);
}

/* The fields that an entry's header and its row in the zip's directory share. */
static void add_zip_fields(struct buf *out, const struct member *member)
{
	struct slice text = slice_of(member->text);
	add_little_endian(out, 20, 2); /* the version needed */
	add_little_endian(out, member->flags, 2);
	add_little_endian(out, member->method, 2);
	add_little_endian(out, 0, 4); /* the time */
	add_little_endian(out, crc32(0, (const Bytef *)text.data, (uInt)text.len), 4);
	add_little_endian(out, text.len, 4);
	add_little_endian(out, member->claimed_size ? member->claimed_size : text.len, 4);
	add_little_endian(out, strlen(member->name), 2);
	add_little_endian(out, 0, 2); /* the length of the extra fields */
}

static inline struct buf make_zip(const struct member *members, size_t count)
{
	struct buf out = { 0 };
	auto_buf struct buf directory = { 0 };
	for (const struct member *member = members; member < members + count; member++) {
		buf_add_text(&directory, "PK\1\2\24");
		buf_add_byte(&directory, member->mode ? 3 : 0); /* made on Unix, or MS-DOS */
		add_zip_fields(&directory, member);
		add_little_endian(&directory, 0, 8); /* no comment, disk or MS-DOS attributes */
		add_little_endian(&directory, member->mode, 2);
		add_little_endian(&directory, out.len, 4);
		buf_add_text(&directory, member->name);

		buf_add_text(&out, "PK\3\4");
		add_zip_fields(&out, member);
		buf_add_text(&out, member->name);
		buf_add_slice(&out, slice_of(member->text));
	}
	size_t directory_at = out.len;
	buf_add_slice(&out, buf_slice(&directory));
	buf_add_slice(&out, SLICE("PK\5\6\0\0\0\0"));
	add_little_endian(&out, count, 2); /* on this disk */
	add_little_endian(&out, count, 2);
	add_little_endian(&out, directory.len, 4);
	add_little_endian(&out, directory_at, 4);
	add_little_endian(&out, 0, 2); /* the length of the comment */
	return out;
}

/* Adds one gzip member. */
static void add_gzip(struct buf *out, struct slice bytes)
{
	z_stream stream = { .next_in = (const Bytef *)bytes.data, .avail_in = (uInt)bytes.len };
	deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
	stream.avail_out = (uInt)deflateBound(&stream, bytes.len);
	stream.next_out = (Bytef *)buf_reserve(out, stream.avail_out);
	assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
	buf_commit(out, stream.total_out);
	deflateEnd(&stream);
}

/* Frees `plain`. */
static inline struct buf gzipped(struct buf plain)
{
	struct buf out = { 0 };
	add_gzip(&out, buf_slice(&plain));
	buf_free(&plain);
	return out;
}
