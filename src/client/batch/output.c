#include "client/batch/output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/json.h"
#include "client/batch/line_reader.h"

#define FLUSH_BYTES (256 * KIB)

static void count_line(struct batch_output *output, struct slice line)
{
	output->lines++;
	if (!line.len)
		return;
	auto_json cJSON *json = cJSON_ParseWithLength(line.data, line.len);
	enum verdict verdict;
	if (verdict_parse(slice_of(json_get_text(json, "verdict", "")), &verdict) == 0) {
		output->verdicts[verdict]++;
	} else if (output->errors++ == 0) {
		output->first_error_line = output->lines;
		error_format(&output->first_error, "%s",
			     json_get_text(json, "error", "it holds no verdict"));
	}
}

static int count_lines(struct batch_output *output, struct error *err)
{
	auto_line_reader struct line_reader reader = { output->fd, output->path };
	int r;
	while ((r = line_reader_next(&reader, err)) > 0 && reader.has_newline)
		count_line(output, reader.text);
	output->whole_bytes = reader.whole_bytes;
	/* A file that is no text is not ours, which its lack of a journal will show. */
	return r == -EILSEQ || r > 0 ? 0 : r;
}

int output_open(struct batch_output *output, const char *path, int input_fd, struct error *err)
{
	*output = (struct batch_output){ .path = path, .is_new = access(path, F_OK) < 0 };
	output->fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	struct stat file, input;
	if (output->fd < 0 || fstat(output->fd, &file) < 0 || fstat(input_fd, &input) < 0)
		return error_errno(err, "cannot open %s", path);
	if (!S_ISREG(file.st_mode))
		return error_set(err, EINVAL,
				 "%s must be a plain file, so that a run can go on in it", path);
	if (file.st_dev == input.st_dev && file.st_ino == input.st_ino)
		return error_set(err, EINVAL, "%s is both the input and the output", path);
	if (flock(output->fd, LOCK_EX | LOCK_NB) < 0)
		return errno == EWOULDBLOCK
			       ? error_set(err, EBUSY, "another cee batch is writing %s", path)
			       : error_errno(err, "cannot lock %s", path);
	output->is_empty = file.st_size == 0;
	return count_lines(output, err);
}

void output_close(struct batch_output *output)
{
	close_fd(&output->fd);
	buf_free(&output->unwritten);
}

int output_cut(struct batch_output *output, bool all, struct error *err)
{
	if (all)
		*output = (struct batch_output){ output->fd, output->path, .is_empty = true };
	if (ftruncate(output->fd, output->whole_bytes) < 0)
		return error_errno(err, "cannot write %s", output->path);
	return 0;
}

int output_add(struct batch_output *output, struct slice line, struct error *err)
{
	count_line(output, line);
	buf_add_slice(&output->unwritten, line);
	buf_add_byte(&output->unwritten, '\n');
	return output->unwritten.len >= FLUSH_BYTES ? output_flush(output, err) : 0;
}

int output_flush(struct batch_output *output, struct error *err)
{
	int r = io_write_all(output->fd, buf_slice(&output->unwritten), 0);
	buf_free(&output->unwritten);
	return r < 0 ? error_set(err, r, "cannot write %s: %s", output->path, strerror(-r)) : 0;
}

void output_print_counts(struct buf *out, const struct batch_output *output)
{
	for (int i = 0; i < JOB_VERDICT_COUNT; i++)
		if (output->verdicts[i])
			buf_printf(out, "%8" PRId64 " %s\n", output->verdicts[i],
				   verdict_name((enum verdict)i));
	if (output->errors)
		buf_printf(out, "%8" PRId64 " without a result\n", output->errors);
}

bool output_is_all_marks(const struct batch_output *output)
{
	for (int i = 0; i < JOB_VERDICT_COUNT; i++)
		if (output->verdicts[i] && !verdict_judges_program((enum verdict)i))
			return false;
	return !output->errors;
}
