"""What each learner retains, as a paper would give it."""

from taskorder.orderers import RANDOM
from taskorder.report.cases import cases
from taskorder.report.tables import Table
from taskorder.report.units import Units
from taskorder.store.results import Results


def runs_table(results: Results) -> Table:
    """Runs that a user brings have no orderers, and get no columns for them."""
    ordered, groups = len(results.provenance["config"]["orderers"]) > 1, []
    for case in cases(results):
        units, rows = Units.of(case), []
        every = case.rows("matrices")
        if len(paired := every.repeat[every.orderer == RANDOM]):  # as in the summary
            every = every[every.repeat.isin(paired)]
        for row in case.rows("summary").itertuples():
            runs = every.retained[every.orderer == row.orderer]
            retained = units.text(row.retained) + (f" (±{units.change(runs.std(), '')})" if len(runs) > 1 else "")
            measures = [retained, *map(units.text, (runs.min(), runs.max())), units.change(row.forgetting, "")]
            cells = [f"{len(runs):,}", *measures, units.change(row.backward_transfer)]
            gain = "" if row.role == "baseline" else units.ranged(row.gain, row.gain_low, row.gain_high)
            rows.append([case.learner, row.orderer, *cells, gain] if ordered else [case.learner, *cells])
        groups.append(rows)
    header = ["Runs", "Retained", "Worst run", "Best run", "Forgetting", "Backward transfer"]
    header = ["Learner", "Orderer", *header, "Gain"] if ordered else ["Learner", *header]
    caption = (
        f"{results.provenance['titles'][case.dataset]}, {case.about['tasks']} tasks: {units.heading} at the end, as "
        "a mean over the runs (and their standard deviation)."
        + " The gain is over random orders under the same seeds, with a 95% interval from 5 seeds on."
        * ordered
    )
    return Table(caption, header, groups if ordered else [[rows[0] for rows in groups]], left=1 + ordered)
