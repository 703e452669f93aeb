#include "client/batch/journal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/digest.h"
#include "base/io.h"
#include "base/json.h"

#define JOURNAL_FORMAT 1
#define ENTRIES_AT_A_TIME 1024
#define START_OVER "name another output, or start over with --restart"

static struct digest_text short_digest(struct slice text)
{
	struct digest_text digest = digest_hex(text);
	digest.text[JOURNAL_DIGEST_SIZE - 1] = '\0';
	return digest;
}

static int check_line(const struct line_reader *input, bool has_line, const char *digest,
		      struct error *err)
{
	if (has_line && strcmp(short_digest(input->text).text, digest) == 0)
		return 0;
	return error_set(err, ESTALE,
			 "line %" PRId64
			 " of %s has %s since an earlier run read it: put it back, " START_OVER,
			 input->number + !has_line, input->path, has_line ? "changed" : "gone");
}

static int fail_damaged(const struct journal *journal, struct error *err)
{
	return error_set(err, EBADMSG,
			 "%s is damaged, or does not belong to the output beside it: " START_OVER,
			 journal->path);
}

static int read_head(struct journal *journal, const cJSON *head, struct slice defaults,
		     struct error *err)
{
	if (json_get_int(head, "format", 0) > JOURNAL_FORMAT)
		return error_set(err, EPROTO, "%s was written by a later version of cee",
				 journal->path);
	if (!job_id_parse(slice_of(json_get_text(head, "run", "")), journal->run_id))
		return fail_damaged(journal, err);
	if (strcmp(json_get_text(head, "defaults", ""), short_digest(defaults).text) != 0)
		return error_set(
			err, ESTALE,
			"--defaults is not what the earlier run had: give the same, " START_OVER);
	return 0;
}

static struct journal_entry *entry_of(const struct journal *journal, int64_t line)
{
	bool has_entry = line >= journal->first_line &&
			 (size_t)(line - journal->first_line) < journal->entry_count;
	return has_entry ? &journal->entries[line - journal->first_line] : NULL;
}

static bool read_progress(struct journal_entry *entry, const cJSON *note)
{
	if (entry && json_get(note, "id"))
		return job_id_parse(slice_of(json_get_text(note, "id", "")), entry->id);
	return entry && json_to_int(json_get(note, "sent"), &entry->unanswered_since) == 0;
}

static int read_note(struct journal *journal, const cJSON *note, struct line_reader *input,
		     struct error *err)
{
	int64_t line = json_get_int(note, "line", 0);
	const char *digest = json_get_text(note, "digest", NULL);
	if (!digest)
		return read_progress(entry_of(journal, line), note) ||
				       (line > 0 && line <= input->number)
			       ? 0
			       : fail_damaged(journal, err);
	if (line != input->number + (int64_t)journal->entry_count + 1)
		return fail_damaged(journal, err);
	if (line < journal->first_line) {
		int r = line_reader_next(input, err);
		return r < 0 ? r : check_line(input, r, digest, err);
	}
	if (journal->entry_count % ENTRIES_AT_A_TIME == 0)
		journal->entries =
			xreallocarray(journal->entries, journal->entry_count + ENTRIES_AT_A_TIME,
				      sizeof(*journal->entries));
	struct journal_entry *entry = &journal->entries[journal->entry_count++];
	*entry = (struct journal_entry){ 0 };
	snprintf(entry->digest, sizeof(entry->digest), "%s", digest);
	return 0;
}

/* 1 if there is a run to go on with. A last line that is unfinished was never acted on. */
static int resume(struct journal *journal, struct line_reader *input, struct slice defaults,
		  struct error *err)
{
	auto_line_reader struct line_reader reader = { journal->fd, journal->path };
	int r;
	while ((r = line_reader_next(&reader, err)) > 0 && reader.has_newline) {
		auto_json cJSON *note = NULL;
		json_parse(reader.text, &note, NULL);
		r = reader.number == 1 ? read_head(journal, note, defaults, err)
				       : read_note(journal, note, input, err);
		if (r < 0)
			return r;
	}
	if (r < 0 || !*journal->run_id)
		return r < 0 ? r : 0;
	if (input->number + 1 != journal->first_line)
		return fail_damaged(journal, err);
	if (ftruncate(journal->fd, reader.whole_bytes) < 0)
		return error_errno(err, "cannot write %s", journal->path);
	return 1;
}

/* The old journal goes first: with an emptied output, it would bring the old run's results back. */
static int start(struct journal *journal, struct batch_output *output, struct slice defaults,
		 struct error *err)
{
	if (ftruncate(journal->fd, 0) < 0)
		return error_errno(err, "cannot write %s", journal->path);
	int r = output_cut(output, true, err);
	if (r < 0)
		return r;
	job_id_generate(journal->run_id);
	journal->first_line = 1;
	buf_printf(&journal->unwritten, "{\"format\":%d,\"run\":\"%s\",\"defaults\":\"%s\"}\n",
		   JOURNAL_FORMAT, journal->run_id, short_digest(defaults).text);
	return journal_flush(journal, err);
}

int journal_open(struct journal *journal, struct batch_output *output, struct line_reader *input,
		 struct slice defaults, bool restart, struct error *err)
{
	*journal = (struct journal){ .path = xasprintf("%s.journal", output->path),
				     .first_line = output->lines + 1 };
	restart |= output->is_new;
	bool may_start = restart || output->is_empty;
	journal->fd = open(journal->path, O_RDWR | O_APPEND | O_CLOEXEC | (may_start ? O_CREAT : 0),
			   0666);
	if (journal->fd < 0 && (may_start || errno != ENOENT))
		return error_errno(err, "cannot open %s", journal->path);
	int r = restart || journal->fd < 0 ? 0 : resume(journal, input, defaults, err);
	if (r != 0)
		return r < 0 ? r : output_cut(output, false, err);
	if (!may_start)
		return error_set(err, EEXIST,
				 "%s is not empty, and %s tells of no run: " START_OVER,
				 output->path, journal->path);
	return start(journal, output, defaults, err);
}

void journal_close(struct journal *journal)
{
	close_fd(&journal->fd);
	free(journal->path);
	free(journal->entries);
	buf_free(&journal->unwritten);
}

int journal_note_line(struct journal *journal, const struct line_reader *input, bool has_line,
		      const struct journal_entry **known, struct error *err)
{
	*known = entry_of(journal, input->number + !has_line);
	if (*known)
		return check_line(input, has_line, (*known)->digest, err);
	if (has_line) {
		buf_printf(&journal->unwritten, "{\"line\":%" PRId64 ",\"digest\":\"%s\"}\n",
			   input->number, short_digest(input->text).text);
		journal->needs_sync = true;
	}
	return 0;
}

void journal_note_sending(struct journal *journal, int64_t line, int64_t unanswered_since)
{
	buf_printf(&journal->unwritten, "{\"line\":%" PRId64 ",\"sent\":%" PRId64 "}\n", line,
		   unanswered_since);
	journal->needs_sync |= unanswered_since != 0;
}

void journal_note_job(struct journal *journal, int64_t line, const char *id)
{
	buf_printf(&journal->unwritten, "{\"line\":%" PRId64 ",\"id\":\"%s\"}\n", line, id);
}

int journal_flush(struct journal *journal, struct error *err)
{
	int r = io_write_all(journal->fd, buf_slice(&journal->unwritten), 0);
	if (r == 0 && journal->needs_sync && fdatasync(journal->fd) < 0)
		r = -errno;
	buf_truncate(&journal->unwritten, 0);
	journal->needs_sync = false;
	return r < 0 ? error_set(err, r, "cannot write %s: %s", journal->path, strerror(-r)) : 0;
}
