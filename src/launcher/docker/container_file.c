/* Docker sends a file as a tar archive of one entry, which is too little to link libarchive for. */
#include "launcher/docker/container_file.h"

#include <string.h>
#include <sys/param.h>
#include <tar.h>

#include "base/alloc.h"

#define MAX_LINKS 8

#define BLOCK_BYTES 512
#define SIZE_OFFSET 124
#define SIZE_BYTES 12
#define TYPE_OFFSET 156
#define TARGET_OFFSET 157
#define TARGET_BYTES 100
#define EXTENDED_HEADER 'x'

struct tar_entry {
	char type;
	struct slice content;
	struct slice target; /* of a link */
};

static int parse_entry(struct slice archive, struct tar_entry *out, struct error *err)
{
	while (archive.len >= BLOCK_BYTES) {
		const char *header = archive.data;
		slice_skip(&archive, BLOCK_BYTES);
		auto_free char *digits =
			slice_dup((struct slice){ header + SIZE_OFFSET, SIZE_BYTES });
		size_t size = strtoul(digits, NULL, 8);
		if (size > archive.len)
			break;
		if (header[TYPE_OFFSET] != EXTENDED_HEADER) {
			const char *target = header + TARGET_OFFSET;
			*out = (struct tar_entry){ header[TYPE_OFFSET],
						   slice_at(archive, 0, size),
						   { target, strnlen(target, TARGET_BYTES) } };
			return 0;
		}
		slice_skip(&archive, MIN(roundup(size, BLOCK_BYTES), archive.len));
	}
	return error_set(err, EBADMSG, "Docker's archive is cut short");
}

static int fetch_archive(struct docker *docker, const char *container, struct slice path,
			 struct buf *out, struct error *err)
{
	auto_buf struct buf url = { 0 };
	buf_printf(&url, "/containers/%s/archive?path=", container);
	docker_escape(&url, path);
	return docker_call(docker, &(struct docker_call){ "GET", buf_text(&url), .bytes = out },
			   NULL, err);
}

int docker_read_file(struct docker *docker, const char *container, const char *path,
		     struct buf *out, struct error *err)
{
	auto_buf struct buf place = { 0 };
	buf_add_text(&place, path);
	for (int links = 0; links <= MAX_LINKS; links++) {
		auto_buf struct buf archive = { 0 };
		struct tar_entry entry = { 0 };
		int rc = fetch_archive(docker, container, buf_slice(&place), &archive, err);
		if (rc == 0)
			rc = parse_entry(buf_slice(&archive), &entry, err);
		if (rc < 0)
			return rc == -ENOENT ? 0 : error_wrap(err, rc, "cannot read %s", path);
		if (entry.type == REGTYPE)
			buf_add_slice(out, entry.content);
		if (entry.type != SYMTYPE)
			break;
		const char *slash = strrchr(buf_text(&place), '/');
		bool relative = slash && !slice_starts_with(entry.target, "/");
		buf_truncate(&place, relative ? (size_t)(slash + 1 - place.data) : 0);
		buf_add_slice(&place, entry.target);
	}
	return 0;
}
