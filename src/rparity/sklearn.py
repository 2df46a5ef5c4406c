"""rparity's models as scikit-learn estimators. The outcome is `y` in the formula."""

import inspect
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import rparity
from rparity.data.source import to_pandas
from rparity.errors import DataError, FormulaError, InputError, SetupError
from rparity.fitting import Fit
from rparity.fitting import capabilities as can
from rparity.fitting.levels import level_name
from rparity.formula.tree import read_tree
from rparity.many.model import Model
from rparity.script import rcode

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import check_array, check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError:
    raise SetupError("This needs scikit-learn 1.6: pip install 'rparity[sklearn]'.") from None

__all__ = ["Classifier", "Regressor"]

_WEIGHTS = "sample_weight"


def _refuse_missing(table: pd.DataFrame, fit: Fit) -> None:
    if table.filter(fit.handle.design.formula.columns).isna().to_numpy().any():
        raise DataError(
            "Input X contains NaN in a column of the formula. Impute it first, as in a pipeline."
        )


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """An array's columns are `x0`, `x1` and so on. After `fit`, `fit_` is rparity's own fit."""

    def __init__(self, model: Model | None = None) -> None:
        self.model = model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def _begin_fit(self, rows: Any) -> pd.DataFrame:
        """An earlier fit is forgotten first, so that it cannot answer for one that fails."""
        self.__dict__.pop("fit_", None)
        if self.model is not None and not isinstance(self.model, Model):
            raise InputError(
                f"`model` must be a Model, as in {type(self).__name__}(rp.Model(rp.glm, "
                f'"y ~ x")), not {self.model!r}.'
            )
        return self._table(rows, reset=True)

    def _table(self, rows: Any, *, reset: bool) -> pd.DataFrame:
        is_named = hasattr(rows, "columns") and all(isinstance(name, str) for name in rows.columns)
        # A fit to an array takes a frame's columns by position, with scikit-learn's warning.
        if is_named and (reset or hasattr(self, "feature_names_in_")):
            validate_data(self, rows, skip_check_array=True, reset=reset)
            return to_pandas(rows, "X").reset_index(drop=True)
        values = validate_data(self, rows, reset=reset, ensure_min_samples=1 + reset)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(values.shape[1])])
        return pd.DataFrame(values, columns=list(names))

    def _outcome(self, y: Any, **checks: Any) -> NDArray[Any]:
        if y is None:
            raise InputError("This requires y to be passed, but the target y is None.")
        values: NDArray[Any] = check_array(y, ensure_2d=False, input_name="y", **checks)
        return column_or_1d(values, warn=True)  # type: ignore[no-any-return]

    def _fit(self, model: Model, table: pd.DataFrame, y: Any, weights: Any, **options: Any) -> Self:
        check_consistent_length(table, y)
        if model.grammar is None:
            raise InputError(f"{model!r} cannot be an estimator of scikit-learn.")
        tree, formula = read_tree(model.formula, model.grammar), model.formula
        if tree.response is None or tree.response.name != "y" or "y" in table:
            raise FormulaError(
                "The formula's outcome must be `y` alone, and no column of X so named."
            )
        if weights is not None:
            if "weights" not in inspect.signature(model.function).parameters:
                raise InputError(f"{model.function.__name__} takes no `sample_weight`.")
            if model.options.get("weights") or _WEIGHTS in table:
                raise InputError("Give `sample_weight` or a column of weights, not both.")
            dot = f"({' + '.join(map(rcode.name, table.columns))})"
            sides = (s.render(lambda v: dot if v.name == "." else v.text) for s in tree.sides)
            formula, options["weights"] = f"y ~ {' | '.join(sides)}", _WEIGHTS
            weights = column_or_1d(check_array(weights, ensure_2d=False, input_name=_WEIGHTS))
            check_consistent_length(table, weights)
            table = table.assign(**{_WEIGHTS: weights})
        fit = model.function(formula, table.assign(y=y), **model.options | options)
        _refuse_missing(table, fit)
        self.fit_: Any = fit
        return self

    def _predictions(self, rows: Any) -> tuple[pd.DataFrame, int]:
        check_is_fitted(self)
        table = self._table(rows, reset=False)
        found = self.fit_.predict(table)
        if found["estimate"].isna().any():
            _refuse_missing(table, self.fit_)
            raise DataError(
                "Some rows of X have no prediction: a term is undefined for them, or they rest on "
                "an empty cell or an aliased term and are not estimable. Simplify the model; with "
                "repair=False in the Model, an aliased coefficient counts as 0, as in R."
            )
        return found, len(table)


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A scikit-learn regressor that fits one of rparity's models and predicts its mean.

    After `fit`, the attribute `fit_` is rparity's own fit, with `coefficients()` and the rest.

    Args:
        model: A `Model` whose formula has the outcome `y`. By default, `Model(rp.lm, "y ~ .")`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model.

        Args:
            X: The predictors, as a table or an array. An array's columns are `x0`, `x1` and so on.
                A missing value in a column of the formula is an error.
            y: The numeric outcome, with a value for each row of `X`.
            sample_weight: A weight for each row, which is passed to the model as its `weights`.

        Returns:
            The estimator itself, with rparity's fit in `fit_`.

        Examples:
            >>> import rparity as rp
            >>> from rparity.sklearn import Regressor
            >>> cars = rp.datasets.load("datasets::mtcars")
            >>> regressor = Regressor(rp.Model(rp.lm, "y ~ log(wt)")).fit(cars[["wt"]], cars["mpg"])
            >>> regressor.predict(cars[["wt"]].head(3)).round(1).tolist()
            [22.8, 21.2, 24.9]
        """
        table = self._begin_fit(X)
        model = self.model or Model(rparity.lm, "y ~ .")
        return self._fit(model, table, self._outcome(y, dtype=float), sample_weight)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Predict the outcome for new rows.

        Args:
            X: The predictors, with the columns that `fit` was given.

        Returns:
            An array with a prediction for each row: the `estimate` of the fit's own `predict`.
        """
        found, n = self._predictions(X)
        if len(found) != n:
            raise InputError(
                "The model predicts several values for each row. Give one `tau`, or use Classifier."
            )
        return found["estimate"].to_numpy(float)


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A scikit-learn classifier that fits a binomial, ordinal or multinomial model of rparity's.

    After `fit`, the attribute `fit_` is rparity's own fit, with `coefficients()` and the rest.

    Args:
        model: A `Model` whose formula has the outcome `y`. By default, a logistic regression of
            "y ~ ." by `glm` for two classes, and by `multinom` for more.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model.

        Args:
            X: The predictors, as a table or an array. An array's columns are `x0`, `x1` and so on.
                A missing value in a column of the formula is an error.
            y: The class of each row of `X`. For an ordinal model, give an ordered Categorical or
                numbers.
            sample_weight: A weight for each row, which is passed to the model as its `weights`.

        Returns:
            The estimator itself, with rparity's fit in `fit_` and the sorted classes in `classes_`.

        Examples:
            >>> import rparity as rp
            >>> from rparity.sklearn import Classifier
            >>> women = rp.datasets.load("MASS::Pima.tr")
            >>> classifier = Classifier().fit(women[["glu", "bmi"]], women["type"])
            >>> classifier.predict(women[["glu", "bmi"]].head(3)).tolist()
            ['No', 'Yes', 'No']
        """
        table = self._begin_fit(X)
        is_categorical = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        # scikit-learn would make numbers of Booleans in a Categorical.
        values = self._outcome(np.asarray(y) if is_categorical else y, dtype=None)
        check_classification_targets(values)
        self.classes_ = np.unique(values)
        check_consistent_length(values, sample_weight)
        counted = values if sample_weight is None else values[column_or_1d(sample_weight) != 0]
        if len(np.unique(counted)) < 2:
            raise DataError(
                "`y` has only one class, or none, in the rows whose weight is not zero."
            )
        is_binary = len(self.classes_) == 2
        usual = Model(rparity.glm, "y ~ .", family="binomial") if is_binary else None
        model = self.model or usual or Model(rparity.multinom, "y ~ .")
        options = {}
        if not self._takes_classes():
            if not str(model.options.get("family", "binomial")).endswith("binomial") or (
                "event" not in inspect.signature(model.function).parameters
                or (model.function is not rparity.firth and "family" not in model.options)
            ):
                raise InputError('A Classifier needs a model of classes, or family="binomial".')
            if not is_binary:
                raise DataError(
                    "Only binary classification is supported by this model. Use multinom."
                )
        if is_binary and not can.Classes.holds(model.fit_class) and not self._is_multinomial():
            options["event"] = model.options.get("event", self.classes_.tolist()[1])
        outcome = pd.Categorical(y) if is_categorical else values
        return self._fit(model, table, outcome, sample_weight, **options)

    def _is_multinomial(self) -> bool:
        return self.model is not None and self.model.options.get("family") == "multinomial"

    def _takes_classes(self) -> bool:
        model = self.model
        is_of_classes = not isinstance(model, Model) or can.Classes.holds(model.fit_class)
        return is_of_classes or self._is_multinomial() or model.function is rparity.clmm  # type: ignore[union-attr]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Predict the probability of each class for new rows.

        Args:
            X: The predictors, with the columns that `fit` was given.

        Returns:
            An array with a row for each row of `X`, and a column for each of `classes_`.
        """
        found, n = self._predictions(X)
        shares = found["estimate"].to_numpy(float).reshape(n, -1)
        if "response" in found:
            levels = found["response"].iloc[: shares.shape[1]].tolist()
        else:
            levels = list(self.fit_.handle.design.outcome_levels)
            shares = np.hstack([1 - shares, shares])
        names = [level_name(each, levels) for each in self.classes_.tolist()]
        # Each of the fit's levels must find its class. A class that `subset` left out stays at 0.
        probabilities = np.zeros((n, len(names)))
        probabilities[:, [names.index(level) for level in levels]] = shares
        return probabilities

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the most probable class for new rows.

        Args:
            X: The predictors, with the columns that `fit` was given.

        Returns:
            An array with one of `classes_` for each row.
        """
        most_probable = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[most_probable])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._takes_classes()
        return tags
