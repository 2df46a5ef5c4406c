"""What a model can opt into. None has it by default.

An analysis is typed by the one that it needs, as `Annotated[Fit, TermTests]`, and `checked` refuses
any other fit with the models that have it. `needs` are the fields that the R record must then have.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from rparity.formula.grammar import Grammar


class Capability:
    needs: ClassVar[list[str]]
    advice: ClassVar[str]

    def __init_subclass__(cls, needs: str, advice: str = "") -> None:
        cls.needs, cls.advice = needs.split(), advice

    @classmethod
    def holds(cls, fit: Any) -> bool:
        """For a class of fits, whether some of them have it."""
        is_declared = any(isinstance(each, cls) for each in fit.declaration.capabilities)
        return is_declared and (isinstance(fit, type) or cls not in fit._lacks())

    @classmethod
    def refusal(cls, fit: Any, usual: str) -> str:
        return f"{fit._lacks().get(cls, usual)} {cls.advice}".strip()


@dataclass(frozen=True)
class Declaration:
    """`record` names the list that ends the model's R file.

    The last digits of a fit `by_optimizer` may differ between processors. Under fast=True any
    `fast_record` takes the place of `record`, so that every refit takes the quick route too.
    """

    record: str
    grammar: Grammar
    capabilities: tuple[Capability, ...]
    by_optimizer: bool = False
    fast_record: str = ""


@dataclass(frozen=True)
class TermTests(Capability, needs="term_tests fit equations"):
    """`anova`, `drop1`, `add1` and `backward`, by these `tests`, the usual one first.

    `own_table` is the R function that tidies the package's own `anova(type = )` and `drop1`.
    """

    tests: tuple[str, ...]
    own_table: str = ""
    has_nested_wald: bool = False
    """Whether nested fits have the Wald test although they have "LR" too."""


class NestedTests(Capability, needs="term_tests"):
    """`anova` of nested fits alone, for a model that has no terms to drop."""


class Likelihood(Capability, needs="criteria"):
    """`aic_table` and `step`."""


class Subsets(Capability, needs="subsets equations"):
    """`all_subsets`."""


class Covariance(Capability, needs="sandwich"):
    """`vcov`, `cluster` and `lag` in every follow-up that has them."""


class Parameters(Capability, needs="parameters"):
    """Estimates with a covariance: `Fit.vcov`, `linear_hypothesis` and `delta_method`."""


@dataclass(frozen=True)
class Means(Capability, needs="parameters means"):
    """`avg_slopes`, `avg_comparisons` and `avg_predictions`, of the `quantity` for each row.

    A quantity that is relative `within_strata` cannot be compared between them.
    """

    quantity: str = "the outcome's mean"
    within_strata: bool = False


Quantity = tuple[bool, dict[str, object]]
"""Whether marginal means are on the response scale, and the options of `emmeans::ref_grid`."""


def on_either_scale(scale: str | None, mode: str | None) -> Quantity:
    return scale == "response", {}


@dataclass(frozen=True)
class Grid(Capability, needs="grid"):
    """`emmeans` and `emtrends`, of the `quantity` that `scale` and one of the `modes` ask for."""

    quantity: Callable[[str | None, str | None], Quantity]
    modes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Slopes(Capability, needs="parameters"):
    """`simple_slopes` and `johnson_neyman`: one linear predictor, on this `scale`."""

    scale: Literal["outcome", "link", "latent"]


@dataclass(frozen=True)
class Probabilities(
    Capability, needs="train", advice="For any other score, pass 'outcome ~ score' and the data."
):
    """`roc`, `cv_auc` and calibration. `by_likelihood` says that the fit is R's binomial `glm`."""

    by_likelihood: bool


class Classes(Capability, needs="probabilities"):
    """`confusion_matrix`, of the most probable of several classes."""


class Counts(Capability, needs="counts"):
    """A probability of each count: `count_frequencies` and `excess_zeros`."""


class Discrete(Capability, needs="diverging"):
    """An outcome of classes, counts or events, whose estimates may be infinite: `separation`."""


class Groups(Capability, needs=""):
    """Random effects: the methods of `MixedFit`, their plot, and their rows in a paper's table."""


class Smooths(Capability, needs="smooths"):
    """Smooth terms: `plot_smooth`, and their tests in reports, sentences and tables for papers."""


class Hazards(Capability, needs="hazards"):
    """`cox_zph` and `plot_schoenfeld`."""


class Survival(Capability, needs="survival"):
    """A curve over time for each new row: `plot_survival`."""


class Vif(Capability, needs="inflation equations"):
    """`vif`."""


class Leverage(Capability, needs=""):
    """`influence` and `outlier_test`, for a fit that `stats::influence` takes."""


class LeastSquares(Capability, needs=""):
    """Tests of assumptions, for a fit that lmtest rightly takes for an `lm`."""
