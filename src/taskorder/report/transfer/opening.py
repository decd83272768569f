"""What a report opens with: the best orderer on each data set, and how a user's own orderer has done."""

from collections.abc import Iterator, Sequence
from typing import Any

from taskorder.analysis.verdicts import Answer, Reason
from taskorder.core.names import parse
from taskorder.report.cases import CaseResults, roles
from taskorder.report.names import ORDERERS, is_users, learner_title, orderer_title
from taskorder.report.phrases import listing
from taskorder.report.tables import NO_VALUE, Table, ranged
from taskorder.report.transfer.standing import (
    CHECK,
    HOW_TO_READ,
    RULE,
    SAVING,
    Standing,
    check_text,
    marked,
    saving_text,
    standing,
    winner,
)
from taskorder.report.units import Units
from taskorder.store.results import notice_on

MAX_CASES_NAMED = 5
CONFIRMED = "Confirmed means that the orderer clearly beats Random by both figures."

_AGAINST_RANDOM = {
    Standing.BETTER: "is better than Random",
    Standing.WORSE: "is worse than Random",
    Standing.UNCONFIRMED: "is not confirmed to differ from Random",
    Standing.UNCLEAR: "does not clearly differ from Random",
    Standing.NO_VERDICT: "has no verdict against Random",
}
_AGAINST_RIVAL = {
    "better": "saves more tasks than {}",
    "worse": "saves fewer tasks than {}",
    "undecided": "does not clearly differ from {}",
    "no verdict": "has no verdict against {}",
}


def recommendation(cases: Sequence[CaseResults]) -> str:
    """Return a sentence or two on which orderer to use where."""
    won: dict[str, list[CaseResults]] = {}
    for case in cases:
        won.setdefault(winner(case), []).append(case)
    undecided = won.pop("", [])
    sentences = []
    if won:
        uses = [f"{orderer_title(orderer)} {_where(own)}" for orderer, own in won.items()]
        sentences.append(f"Use {'; '.join(uses)}.")
    if undecided:
        sentences.append(f"No orderer is confirmed to be better than Random {_where(undecided)}.")
    return " ".join(sentences)


def best_table(cases: Sequence[CaseResults]) -> Table:
    """Return a row for each case, with its winner. Without one, it shows the greatest saving that is above 0."""
    rows = []
    for case in cases:
        orderer = winner(case) or _contender(case)
        name = marked(case, orderer, orderer_title(orderer)) if orderer else "none"
        figures = _figures(case, orderer) if orderer else ["", ""]
        rows.append([*_names(case), name, _how_sure(case, orderer), *figures])
    header = ["Data set", "Learner", "Best orderer", "How sure", SAVING, CHECK]
    notes = [f"{HOW_TO_READ} {CONFIRMED}"]
    without_saving = [case for case in cases if case.random.note]
    if without_saving:
        notes.append(
            f"No saving can be measured {_where(without_saving)}, since Random's score does not clearly rise. "
            "An orderer is then judged by its early gain alone, on both sets of rows."
        )
    return Table("The best orderer on each data set.", header, [rows], notes, left=4)


def introduction(cases: Sequence[CaseResults]) -> str:
    """Return what an orderer is, and what the recommended ones do."""
    sentences = ["An orderer chooses which task a model learns next."]
    winners = [parse(winner(case))[0] for case in cases if winner(case)]
    for name in dict.fromkeys(winners):
        if name in ORDERERS:
            sentences.append(f"{ORDERERS[name].title} chooses {ORDERERS[name].picks}.")
    return " ".join(sentences)


def cautions(cases: Sequence[CaseResults]) -> Iterator[str]:
    """Yield what a reader must know before choosing an orderer at all."""
    judged = [case for case in cases if case.verdicts.reason != Reason.CHANCE]
    unshared = [case for case in judged if case.verdicts.sharing == Answer.NO]
    outdone = [case for case in judged if case.verdicts.beats_line == Answer.NO and case.verdicts.sharing != Answer.NO]
    if unshared:
        yield f"Sharing does not help {_where(unshared)}, so you may as well fit each task alone."
    if outdone:
        yield f"If you have all tasks at once, a simple fit that needs no order beats the learner {_where(outdone)}."
    for case in judged:
        if case.about["caution"]:
            yield notice_on(case.title, case.about["caution"])


def users_orderers(cases: Sequence[CaseResults]) -> Iterator[tuple[str, Table]]:
    """Yield a sentence and a table for each orderer that a user has added."""
    for orderer in roles(cases[0].results):
        ran = [case for case in cases if orderer in set(case.ranked.orderer)]
        if is_users(orderer) and ran:
            yield _users_sentence(orderer, ran), _users_table(orderer, ran)


def _contender(case: CaseResults) -> str:
    """Return the orderer that saves most, if its saving is clear and the verdicts leave room for that."""
    verdicts = case.verdicts
    if verdicts.order == Answer.NO or verdicts.reason == Reason.CHANCE:
        return ""
    return next(iter(case.ranked[case.ranked.average_low > 0].orderer), "")


def _how_sure(case: CaseResults, orderer: str) -> str:
    verdicts = case.verdicts
    if verdicts.reason == Reason.GAIN:
        return "confirmed"
    if verdicts.reason == Reason.FEW_SPLITS:
        return "too few splits to tell"
    if verdicts.reason == Reason.CHANCE:
        return "nothing is learned"
    if verdicts.reason == Reason.UNCHECKED:
        return "not checked on other rows"
    if verdicts.order == Answer.NO:
        return "any order will do"
    return Standing.UNCONFIRMED.value if orderer else "cannot tell"


def _names(case: CaseResults) -> list[str]:
    """Return the cells of the data set and the learner. The second is empty unless there are several."""
    provenance = case.results.provenance
    has_several = len(provenance["config"]["learners"]) > 1
    return [provenance["titles"][case.dataset], learner_title(case.learner) if has_several else ""]


def _figures(case: CaseResults, orderer: str) -> list[str]:
    """Return the saving and the check. The check names its units, since they differ between rows."""
    row = case.row_of(orderer)
    check = check_text(case, row)
    return [saving_text(row), check if check == NO_VALUE else f"{Units.of(case).gained}: {check}"]


def _where(cases: Sequence[CaseResults]) -> str:
    if len(cases) > MAX_CASES_NAMED:
        return f"in {len(cases)} of the cases below"
    places = [f"{dataset} ({learner})" if learner else dataset for dataset, learner in map(_names, cases)]
    return f"on {listing(places)}"


def _best_rival(case: CaseResults) -> str:
    """Return the built-in orderer that is recommended, or else the one that saves most."""
    return next((name for name in (*case.verdicts.better, *case.ranked.orderer) if not is_users(name)), "")


def _against_rival(case: CaseResults, orderer: str) -> Any:
    """Return the row of the comparisons with the best rival, or None if there is none."""
    rows = case.rows("comparisons")
    rows = rows[(rows.orderer == orderer) & (rows.rival == _best_rival(case))]
    return rows.iloc[0] if len(rows) else None


def _users_sentence(orderer: str, cases: Sequence[CaseResults]) -> str:
    against_random: dict[str, list[CaseResults]] = {}
    against_rival: dict[str, list[CaseResults]] = {}
    for case in cases:
        against_random.setdefault(_AGAINST_RANDOM[standing(case, orderer)], []).append(case)
        row = _against_rival(case, orderer)
        if row is not None and standing(case, orderer) != Standing.NO_VERDICT:
            against_rival.setdefault(_AGAINST_RIVAL[row.verdict].format(orderer_title(row.rival)), []).append(case)

    def clauses(by_words: dict[str, list[CaseResults]]) -> str:
        return ", and ".join(f"{words} {_where(own)}" for words, own in by_words.items())

    sentence = f"{orderer} {clauses(against_random)}"
    return f"{sentence}. Against its best rival, it {clauses(against_rival)}." if against_rival else f"{sentence}."


def _users_table(orderer: str, cases: Sequence[CaseResults]) -> Table:
    rows = []
    for case in cases:
        row = _against_rival(case, orderer)
        rival = ["", ""]
        if row is not None:
            rival = [orderer_title(row.rival), ranged(row.difference, row.low, row.high, "+.0f")]
        rows.append([*_names(case), standing(case, orderer).value, *_figures(case, orderer), *rival])
    header = ["Data set", "Learner", "Against Random", SAVING, CHECK, "Best rival", "Lead in tasks saved, points"]
    return Table(f"{orderer} against Random and against its best rival.", header, [rows], [RULE], left=3)
