#include "judge/checker_interaction.h"

/*
 * When one side fails, the other finds its pipes closed and often fails too. So the first failure
 * counts.
 */
enum verdict interaction_verdict(const struct interaction *interaction)
{
	bool program_failed_first =
		interaction->verdict != VERDICT_OK && !interaction->interactor_ended_first;
	/*
	 * An interactor that waits for a silent program ends once that is stopped. One that goes on
	 * to its own limit was not waiting, and may be what the program was waiting for.
	 */
	bool kept_waiting =
		interaction->limit == PASSED_WALL && interaction->interactor_passed_limit;
	if (interaction->answer == CHECKER_ACCEPTS || (program_failed_first && !kept_waiting))
		return interaction->verdict;
	return interaction->answer == CHECKER_REJECTS ? VERDICT_WRONG_ANSWER
						      : VERDICT_CHECKER_ERROR;
}
