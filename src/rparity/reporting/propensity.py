"""The sentences and the report's section on a propensity score."""

from collections.abc import Iterator
from functools import partial

from rparity.analyses.propensity import Propensity
from rparity.base import numbers
from rparity.reporting.blocks import Paragraph
from rparity.reporting.plots import propensity as plots
from rparity.reporting.plots.canvas import list_height
from rparity.reporting.section import Section
from rparity.reporting.sentences import with_cautions
from rparity.results import description_of
from rparity.results.labels import labelled


def sentences(scores: Propensity) -> Iterator[str]:
    balance, (treated, control) = scores.balance(), scores.glance().to_dict("records")
    covariates = numbers.enumerated(list(dict.fromkeys(labelled(balance)["variable"])), 30)
    yield (
        f"Propensity scores for {scores._treatment()} were estimated by logistic regression on "
        f"{covariates} ({description_of(scores).rows_in_words()})."
    )
    yield f"The scores were used for {scores._method}."
    if scores._is_matched:
        yield (
            f"Of {treated['n_obs']:,} treated rows, {treated['n_used']:,} were matched to "
            f"{control['n_used']:,} of {control['n_obs']:,} controls."
        )
    else:
        yield (
            f"The {treated['n_obs']:,} treated rows and {control['n_obs']:,} controls had "
            f"effective sample sizes of {treated['n_effective']:,.0f} and "
            f"{control['n_effective']:,.0f}."
        )
    before, after = (balance[name].abs().max() for name in ("smd_before", "smd_after"))
    yield (
        f"The largest absolute standardized mean difference was {before:.3f} before "
        f"{plots.adjustment(scores)} and {after:.3f} after it."
    )


def add_body(scores: Propensity, section: Section) -> None:
    text = with_cautions(sentences(scores), description_of(scores).cautions())
    section.add(Paragraph(text, "quotable"))
    section.table("", balance := scores.balance(), f"The {balance.attrs['method']}.")
    section.table("The groups", scores.glance())
    section.picture("Balance", partial(plots.plot_balance, scores), list_height(len(balance) + 3))
    section.picture("Overlap", partial(plots.plot_overlap, scores), 4)
