#include "judge/comparer.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "judge/comparer_state.h"

struct comparer *comparer_new(const struct comparison *how, struct slice expected)
{
	static const struct matcher *const matchers[] = {
		[COMPARE_LINES] = &lines_matcher,   [COMPARE_EXACT] = &exact_matcher,
		[COMPARE_TOKENS] = &tokens_matcher, [COMPARE_FLOAT] = &tokens_matcher,
		[COMPARE_KATTIS] = &tokens_matcher,
	};
	struct comparer *comparer = xcalloc(1, sizeof(*comparer));
	comparer->how = *how;
	bool by_lf = how->mode == COMPARE_LINES && how->only_lf_ends_lines;
	comparer->matcher = by_lf ? &lf_lines_matcher : matchers[how->mode];
	comparer->expected = expected.len ? expected : SLICE("");
	return comparer;
}

void comparer_free(struct comparer **comparer)
{
	free(TAKE_PTR(*comparer));
}

void comparer_on_progress(struct comparer *comparer, void (*forget)(void *context), void *context)
{
	comparer->forget = forget;
	comparer->forget_context = context;
}

static void read_piece(struct comparer *comparer, struct slice piece)
{
	if (comparer->settled || !piece.len)
		return;
	comparer->matcher->read(comparer, piece);
	marks_record(&comparer->marks, piece);
	comparer_note_reading(comparer, comparer->expected_at);
}

static void start(struct comparer *comparer)
{
	struct slice first = { comparer->first_bytes, comparer->first_len };
	/* Editors put a byte-order mark before expected output; few programs print one. */
	if (comparer->how.mode != COMPARE_EXACT && comparer->matcher != &lf_lines_matcher &&
	    !slice_is(first, UTF8_BOM))
		slice_consume(&comparer->expected, UTF8_BOM);
	if (comparer->matcher->start)
		comparer->matcher->start(comparer);
	comparer->started = true;
	read_piece(comparer, first);
}

void comparer_feed(struct comparer *comparer, struct slice output)
{
	while (!comparer->started && output.len) {
		comparer->first_bytes[comparer->first_len++] = output.data[0];
		slice_skip(&output, 1);
		if (comparer->first_len == sizeof(comparer->first_bytes))
			start(comparer);
	}
	read_piece(comparer, output);
}

bool comparer_finish(struct comparer *comparer, struct difference *difference)
{
	if (!comparer->started)
		start(comparer);
	return comparer->matcher->finish(comparer, difference);
}

void comparer_describe(const struct comparer *comparer, const struct mark *mark, size_t output_len,
		       struct difference *difference)
{
	bool exact = comparer->how.mode == COMPARE_EXACT || comparer->how.space_change_sensitive;
	size_t left = output_len - mark->offset;
	struct slice nearby = { mark->nearby, MIN(mark->len, mark->before_len + left) };
	mark_locate(mark, difference);
	mark_add_excerpt(&difference->expected, comparer->expected, comparer->expected_at, exact);
	mark_add_excerpt(&difference->actual, nearby, mark->before_len, exact);
	if (!left)
		difference->kind = DIFFERENCE_TOO_SHORT;
	else if (comparer->expected_at == comparer->expected.len)
		difference->kind = DIFFERENCE_TOO_LONG;
	else
		difference->kind = DIFFERENCE_CONTENT;
}
