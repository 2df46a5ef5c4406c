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
from rparity.errors import RparityError, warnings_to
from rparity.parity.reference.contents import Reference
from rparity.parity.suite.cases import FOLDER
from rparity.results.result import computation_of

sys.path.insert(0, str(Path(__file__).parent))
from conformance.cases import Plan, all_plans
from conformance.data import all_data
from conformance.r_calls import DESIGN, r_call

MATRICES = (Path(__file__).parent / "conformance/matrices.R").read_text("utf-8")
NO_INTERCEPT = ("polr", "clm", "clmm", "coxph", "finegray", "clogit", "glmnet", "group_lasso")
NO_INTERCEPT += ("svycoxph",)
NO_MATRIX = ("roc", "survfit", "survdiff")
IMPUTATIONS = 5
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


def last_call(fit: Any) -> str:
    return [step.call for step in computation_of(fit).script.lineage().values() if step.call][-1]


def recorded(plan: Plan, data: pd.DataFrame) -> dict[str, Any]:
    data = data[used_columns(plan, data)]
    fit = fitted(plan, data)
    table = table_of(plan, fit)
    is_random = plan.model == "lmrob"
    whole = rp.record({"fit": fit, "answer": table}, seeds=20 * is_random)
    call, step = r_call(plan, last_call(fit)), whole.steps["answer"]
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
    labels = data.select_dtypes(exclude="number")
    return {
        "name": plan.name,
        "family": plan.model,
        "probes": plan.probes,
        "model": plan.model,
        "formula": plan.formula,
        "options": plan.options,
        "table": {"call": plan.call or plan.model, "options": plan.asked},
        "levels": {name: sorted(set(labels[name])) for name in labels},
        "r_call": call,
        "r_default_is_wrong": fault,
        "answer": {
            "keys": list(answer.keys),
            "rows": answer.values[list(answer.keys)].to_numpy().tolist(),
            "columns": [name for name in answer.values if name not in answer.keys],
            "required": list(plan.required),
            "unjudged": list(plan.unjudged),
        },
        "files": {name: stored(frame) for name, frame in {"data": data, **files}.items()},
    }


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "tables").mkdir(parents=True)
    every, lines = all_data(), []
    for plan in all_plans():
        said: list[str] = []
        with warnings_to(said.append):  # Each reference keeps its fit's own.
            lines.append(json.dumps(recorded(plan, every[plan.data]), ensure_ascii=False))
        print(plan.name, *(text for text in said if text.startswith(OF_TOLERANCES)), flush=True)
    (FOLDER / "cases.json").write_text("[\n" + ",\n".join(lines) + "\n]\n", "utf-8")
