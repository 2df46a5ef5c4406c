"""Record the conformance suite in reference_outputs/suite/ afresh."""

import hashlib
import json
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import rparity as rp
from rparity import suite
from rparity.errors import RparityError, warnings_to
from rparity.parity.reference.contents import Reference, Step
from rparity.parity.suite.cases import FOLDER, reference_of
from rparity.results.result import computation_of

sys.path.insert(0, str(Path(__file__).parent))
from conformance import routes, structures
from conformance.analyses import all_plans
from conformance.cases import Plan
from conformance.data import all_data
from conformance.features import features_of
from conformance.r_calls import DESIGN, r_call, r_table

MATRICES = (Path(__file__).parent / "conformance/matrices.R").read_text("utf-8")
NO_INTERCEPT = ("polr", "clm", "clmm", "coxph", "finegray", "clogit", "glmnet", "group_lasso")
NO_INTERCEPT += ("svycoxph",)
NO_MATRIX = ("roc", "survfit", "survdiff", "arima", *structures.MODELS)
IMPUTATIONS = 5
# These tell of R's optimizer or of rparity's table, and another program cannot have the same.
OUR_OWN = (
    *("iterations", "converged", "singular", "status", "entry_lambda"),
    *("measure", "adjust", "test", "extrapolated", "state"),
    *structures.PARTS_OF_TERMS,
)
# Of a `glance`, only what R's own summaries have, and docs/suite.md defines.
OF_A_FIT = (
    *("n_obs", "df_residual", "log_lik", "aic", "bic", "deviance", "null_deviance"),
    *("r_squared", "adj_r_squared", "sigma", "dispersion", "theta"),
)
OF_TOLERANCES = ("R could not converge", "R's numbers for")


def stored(frame: pd.DataFrame) -> str:
    """Many cases have the same table, which is then kept once."""
    text = frame.to_csv(index=False, lineterminator="\n", float_format=lambda v: repr(float(v)))
    text = re.sub(r"\.0\b", "", text)
    name = hashlib.sha256(text.encode()).hexdigest()[:10] + ".csv"
    (FOLDER / "tables" / name).write_text(text, "utf-8")
    return name


def used_columns(plan: Plan, data: pd.DataFrame) -> list[str]:
    words = set(
        re.findall(r"\w+", f"{plan.formula} {[*plan.options.values(), *plan.asked.values()]}")
    )
    return [name for name in data if name in words or (name == "unused" and "x_gaps" in words)]


def fitted(plan: Plan, data: pd.DataFrame, **repair: bool) -> Any:
    options = plan.options | repair
    if plan.model.startswith("svy"):
        design = rp.svydesign(data, **{key: options.pop(key) for key in DESIGN if key in options})
        return getattr(rp, plan.model)(plan.formula, design, **options)
    if plan.model == "pool":
        model = rp.Model(getattr(rp, options.pop("model")), plan.formula, **options)
        return rp.pool(model, imputed(data))
    return getattr(rp, plan.model)(plan.formula, data, **options)


def imputed(data: pd.DataFrame) -> Any:
    return rp.mice(data.drop(columns="unused"), m=IMPUTATIONS)


def table_of(plan: Plan, fit: Any) -> pd.DataFrame:
    if not plan.call:
        return fit
    if plan.call in ("emmeans", "contrasts"):
        asked = dict(plan.asked)
        own = {name: asked.pop(name) for name in ("method", "adjust") if name in asked}
        means = rp.emmeans(fit, **asked)
        return means.contrasts(**own) if own else means.means()
    if hasattr(type(fit), plan.call):
        return getattr(fit, plan.call)(**plan.asked)
    return getattr(rp, plan.call)(fit, **plan.asked)


def fault_of_r(plan: Plan, data: pd.DataFrame, table: pd.DataFrame, right: Reference) -> str | None:
    """What was repaired, if R's own answer would not pass."""
    # A penalized case's call is at its own penalty, so R has nothing to interpolate.
    if "penalty" in plan.options or not (repairs := computation_of(table).all_repairs()):
        return None
    try:
        if rp.compare(right, table_of(plan, fitted(plan, data, repair=False))):
            return None
    except RparityError:
        pass
    words = " ".join(dict.fromkeys(repairs)).replace(" Pass repair=False for R's raw answer.", "")
    words = words.replace("Repaired: ", "")
    return words[0].upper() + words[1:] if words.startswith(("with ", "the ")) else words


def outcome_of(plan: Plan, used: pd.DataFrame) -> pd.DataFrame:
    """As numbers: labels count from 0, in the order of their levels."""
    left = plan.formula.partition(" ~")[0]
    names = [name for name in re.findall(r"\w+", left) if name not in ("Surv", "cbind")]
    roles = ["start", "time", "status"][-len(names) :] if "Surv" in left else names
    found = used[names].set_axis(["y"] if len(names) == 1 else roles, axis=1)
    for name in found.select_dtypes(exclude="number"):
        found[name] = found[name].astype("category").cat.codes
    if "weights" in plan.options:
        found["weights"] = used[plan.options["weights"]]
    return found.reset_index(drop=True)


def matrices_of(plan: Plan, data: pd.DataFrame, dropped: Any) -> dict[str, pd.DataFrame]:
    used = data.drop(index=list(dropped))
    zero = plan.options.get("ziformula", "~ NULL")[2:]
    if plan.model in ("zeroinfl", "hurdle"):
        zero = plan.formula.partition("~")[2].partition("|")[0]
    contrasts = '"contr.sum"' if "contrasts" in plan.options else "NULL"
    arguments = f"quote({zero}), {contrasts}, {str(plan.model not in NO_INTERCEPT).upper()}"
    code = f"{MATRICES}\nmatrices_of({plan.formula}, data, used$row, {arguments})"
    rows = pd.DataFrame({"row": used.index + 1})
    found = rp.evaluate_r(code, {"data": data, "used": rows})
    offset = found.pop("offset", None)
    return found | {"outcome": pd.concat([rows, outcome_of(plan, used), offset], axis=1)}


def as_asked(plan: Plan, step: Step) -> Step:
    """Without the columns that only rparity has, and with a curve's time among the keys."""
    ((method, table),) = step.tables.items()
    unasked = [*OUR_OWN, *table.values.columns[table.values.isna().all()]]
    unasked += [name for name in table.values if plan.call == "glance" and name not in OF_A_FIT]
    unasked += ["term"] * (plan.call in ("emmeans", "contrasts"))
    unasked += ["group"] * plan.formula.endswith("~ 1")
    # Under late entry, R counts some rows that have yet to enter.
    unasked += ["n_risk"] * ("entry" in plan.formula)
    values = table.values.drop(columns=unasked, errors="ignore")
    keys = tuple(name for name in (*table.keys, "time", "probability") if name in values)
    table = replace(
        table,
        values=values,
        keys=keys,
        tolerance={name: own for name, own in table.tolerance.items() if name in values},
        alternatives={
            other: {name: own for name, own in columns.items() if name in values}
            for other, columns in table.alternatives.items()
        },
    )
    return replace(step, tables={method: table})


def refused(plan: Plan) -> list[str]:
    """The conventions that would undo what the case probes."""
    options = plan.options | plan.asked
    # Only these have no agreed small-sample correction.
    is_corrected = {"cluster", "lag", "id"} & {*options} or plan.model == "finegray"
    is_corrected = is_corrected or (plan.model in ("gls", "lmer") and "reml" in options)
    names = ["Constant ratio"] * (not is_corrected)
    names += ["z for t", "Other degrees of freedom"] * ("df" in plan.required)
    names += ["Errors with the variances free"] * ("df" in options)
    names += ["Wald for profile"] * ("interval" in options)
    return names + ["Limits on another scale"] * ("conf_type" in options)


def last_call(fit: Any) -> str:
    return [step.call for step in computation_of(fit).script.lineage().values() if step.call][-1]


def recorded(plan: Plan, data: pd.DataFrame) -> dict[str, Any]:
    data = data[used_columns(plan, data)]
    fit = fitted(plan, data)
    table = table_of(plan, fit)
    is_random = plan.model == "lmrob"
    whole = rp.record({"fit": fit, "answer": table}, seeds=20 * is_random)
    call, step = r_call(plan, last_call(fit)), as_asked(plan, whole.steps["answer"])
    reference = replace(whole, steps={"answer": step}, script=f"# {call}\n")
    reference = replace(reference, versions={n: whole.versions[n] for n in ("rparity", "r")})
    reference.write(FOLDER / "references" / f"{plan.name}.json")
    fault = fault_of_r(plan, data, table, reference)
    dropped = () if isinstance(fit, pd.DataFrame) else fit.provenance.rows_dropped
    if plan.model == "pool":
        each = {at: imputed(data).complete(at) for at in range(1, IMPUTATIONS + 1)}
        data, dropped = pd.concat(each, names=["imputation"]).reset_index(0), ()
        data = data.reset_index(drop=True)
    files = {} if plan.model in NO_MATRIX else matrices_of(plan, data, dropped)
    (answer,) = step.tables.values()
    untested = set(answer.values["term"]) if plan.call == "anova" else set()
    labels = data.select_dtypes(exclude="number")
    return {
        "name": plan.name,
        "family": plan.model,
        "probes": plan.probes,
        "features": [feature.words for feature in features_of(plan)],
        "model": plan.model,
        "formula": plan.formula,
        "options": plan.options,
        "table": {"call": plan.call or plan.model, "options": plan.asked},
        "levels": {name: sorted(set(labels[name])) for name in labels},
        "r_call": call,
        "r_table": r_table(plan),
        "r_default_is_wrong": fault,
        "answer": {
            "keys": list(answer.keys),
            "rows": answer.values[list(answer.keys)].to_numpy().tolist(),
            "columns": [name for name in answer.values if name not in answer.keys],
            "required": list(plan.required),
            "unjudged": list(plan.unjudged),
            "optional": [term for term in ("(Intercept)", "Residuals") if term in untested],
            "refused": refused(plan),
        },
        "files": {name: stored(frame) for name, frame in {"data": data, **files}.items()},
    }


def write_cases(cases: list[dict[str, Any]]) -> None:
    lines = (json.dumps(case, ensure_ascii=False) for case in cases)
    (FOLDER / "cases.json").write_text("[\n" + ",\n".join(lines) + "\n]\n", "utf-8")


def measure_tolerances(in_r: list[dict[str, pd.DataFrame]]) -> float:
    """Gives the usual distance of a correct route."""
    cases, measured = suite.cases(), {}
    references = {case.name: rp.read_reference(reference_of(case)) for case in cases}
    for case in cases:
        tables = [own.get(case.name) for own in in_r if not case.r_default_is_wrong]
        tables = [table for table in (*tables, routes.in_python(case)) if table is not None]
        measured[case.name] = routes.furthest(case, references[case.name], tables)
    usual = routes.usual_distance(measured, cases)
    for case in cases:
        found = routes.widened(case, references[case.name], measured[case.name], usual)
        found.write(reference_of(case))
    return usual


def write_measured(cases: list[dict[str, Any]], in_r: list[dict[str, pd.DataFrame]]) -> None:
    print(f"The usual distance of a correct route is {measure_tolerances(in_r):.1e}.")
    # A fault that lies within the tolerances is none.
    boards = [suite.score(lambda case, own=own: own[case.name], strict=True) for own in in_r[:-1]]
    failed = {o.case.name for board in boards for o in board.outcomes if o.status == "failed"}
    write_cases([c if c["name"] in failed else c | {"r_default_is_wrong": None} for c in cases])


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "tables").mkdir(parents=True)
    every, cases = all_data(), []
    for plan in all_plans():
        said: list[str] = []
        with warnings_to(said.append):  # Each reference keeps its fit's own.
            cases.append(recorded(plan, every[plan.data]))
        print(plan.name, *(text for text in said if text.startswith(OF_TOLERANCES)), flush=True)
    write_cases(cases)
    write_measured(cases, [routes.in_r(suite.cases(), way) for way in (*routes.ORDERS, "other")])
