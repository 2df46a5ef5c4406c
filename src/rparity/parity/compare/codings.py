"""Other programs' ways to code a model's parameters, each as a change to R's table."""

from dataclasses import replace

import numpy as np

from rparity.parity.compare.causes import cause
from rparity.parity.compare.guess import Evidence, Explained, Guess, Hypothesis, Mask
from rparity.parity.compare.terms import translate
from rparity.parity.reference.contents import LIMITS


def _negated(guess: Guess, rows: Mask | bool) -> Guess:
    before = guess.numbers
    pairs = {"estimate": "estimate", "statistic": "statistic"} | dict([LIMITS, LIMITS[::-1]])
    known = {name: source for name, source in pairs.items() if guess.has(name, source)}
    return guess.having(**{n: np.where(rows, -before[s], before[n]) for n, s in known.items()})


def flipped_sign(guess: Guess, seen: Evidence) -> Explained | None:
    if not guess.has("estimate") or not guess.keys:
        return None
    words, event = "every estimate is the negative of R's.", seen.step.about.get("event", 1)
    if "binomial" in seen.step.model.get("family", "") and not guess.has("df"):
        words += f" The candidate models the other event, where R's is {event!r}."
    return Explained(_negated(guess, True), cause("Flipped sign", words))


def flipped_slopes(guess: Guess, _: Evidence) -> Explained | None:
    if not guess.where("component", "threshold").any():
        return None
    words = "the candidate adds the linear predictor to the thresholds, where R subtracts it."
    changed = _negated(guess, guess.where("component", "location"))
    return Explained(changed, cause("Flipped sign of the slopes", words))


def other_reference_level(guess: Guess, seen: Evidence) -> Explained | None:
    """With `new` as the reference, each level's effect loses new's, and the baseline gains it."""
    if "term" not in seen.given.keys or not guess.has("term", "estimate"):
        return None
    references, moves = seen.step.about.get("reference_levels", {}), []
    for factor, old in references.items():
        terms = guess.keys["term"]
        parts = {part for term in terms for part in term.split(":")}
        longer = tuple(other for other in references.keys() - {factor} if other.startswith(factor))
        levels = [p for p in parts if p.startswith(factor) and not p.startswith(longer)]
        named = set(translate(seen.given.keys["term"], terms).values()) & set(terms)
        unseen = set(levels) - {part for term in named for part in term.split(":")}
        if len(unseen) == 1:
            guess = _releveled(guess, levels, factor + old, new := unseen.pop())
            moves.append(f"{new.removeprefix(factor)!r} for {factor}, where R has {old!r}")
    words = f"the candidate has {'; '.join(moves)}. In R, relevel() changes it."
    return Explained(guess, cause("Another reference level", words)) if moves else None


def _releveled(guess: Guess, levels: list[str], old: str, new: str) -> Guess:
    terms, before = list(guess.keys["term"]), guess.numbers["estimate"]
    others = [texts for key, texts in guess.keys.items() if key != "term"]
    position = {(tuple(o[at] for o in others), term): at for at, term in enumerate(terms)}
    estimate = before.copy()
    for (block, term), at in position.items():
        parts = term.split(":")
        if new not in parts:
            continue
        for level in levels:
            sibling = ":".join(level if part == new else part for part in parts)
            if (block, sibling) in position and level != new:
                estimate[position[block, sibling]] -= before[at]
        baseline = ":".join(part for part in parts if part != new) or "(Intercept)"
        if (block, baseline) in position:
            estimate[position[block, baseline]] += before[at]
        elif baseline == "(Intercept)":
            estimate[guess.where("component", "threshold")] -= before[at]
        estimate[at] = -before[at]
        terms[at] = ":".join(old if part == new else part for part in parts)
    changed = guess.knowing_only("estimate", estimate != before).having(estimate=estimate)
    return replace(changed, keys={**guess.keys, "term": terms})


def other_reference_outcome(guess: Guess, seen: Evidence) -> Explained | None:
    if "response" not in seen.given.keys or not guess.has("response", "term", "estimate"):
        return None
    ours, terms, estimate = guess.keys["response"], guess.keys["term"], guess.numbers["estimate"]
    theirs = set(translate(seen.given.keys["response"], ours).values())
    unseen, strays = set(ours) - theirs, theirs - set(ours)
    if len(unseen) != 1 or len(strays) != 1:
        return None
    (new,), (old,) = unseen, strays
    is_new = guess.where("response", new)
    base = {terms[at]: estimate[at] for at in np.flatnonzero(is_new)}
    moved = np.where(is_new, 0, estimate) - [base.get(term, np.nan) for term in terms]
    keys = {**guess.keys, "response": [old if name == new else name for name in ours]}
    changed = replace(guess.knowing_only("estimate").having(estimate=moved), keys=keys)
    words = f"the candidate's is {new!r}, and R's {old!r}. Give R reference={new!r} to match it."
    return Explained(changed, cause("Another reference level of the outcome", words))


def log_increments(guess: Guess, seen: Evidence) -> Explained | None:
    cuts = np.flatnonzero(guess.where("component", "threshold"))
    if len(cuts) < 2 or not guess.has("estimate"):
        return None
    estimate, is_gap = guess.numbers["estimate"].copy(), np.zeros(len(guess.origin), bool)
    estimate[cuts[1:]], is_gap[cuts[1:]] = np.log(np.diff(estimate[cuts])), True
    changed = guess.knowing_only("estimate", is_gap).having(estimate=estimate)
    of_cuts, leeway = seen.allowed(guess, "estimate")[cuts], np.zeros(len(estimate))
    leeway[cuts[1:]] = (of_cuts[1:] + of_cuts[:-1]) / np.exp(estimate[cuts[1:]])
    words = "after the first threshold, the candidate has the log of each step to the next."
    changed = replace(changed, foreign=guess.foreign | is_gap, leeway={"estimate": leeway})
    return Explained(changed, cause("Thresholds as log increments", words))


def alpha_for_theta(guess: Guess, seen: Evidence) -> Explained | None:
    theta, keys = seen.step.model.get("theta", np.nan), seen.given.keys
    rows = {"alpha": 1 / theta, "theta": theta, "Log(theta)": np.log(theta)}
    term = next((term for term in keys.get("term", ()) if term in rows), "alpha")
    if guess.has("theta"):
        changed = guess.having(theta=1 / guess.numbers["theta"], theta_std_error=np.nan)
    elif theta > 0 and term in keys.get("term", ()) and guess.has("estimate"):
        at = keys["term"].index(term)
        changed = guess.with_row({key: texts[at] for key, texts in keys.items()}, rows[term])
    else:
        return None
    name = "alpha for 1/theta" if term == "alpha" else "theta as a coefficient"
    words = f"the candidate has the dispersion as {term}, where the reference's glance() has theta."
    return Explained(changed, cause(name, words))


def zero_for_aliased(guess: Guess, seen: Evidence) -> Explained | None:
    if not guess.has("term", "estimate") or not np.isnan(guess.numbers["estimate"]).any():
        return None
    is_aliased, changed = np.isnan(guess.numbers["estimate"]), {}
    for name in seen.given.numbers:
        is_zero = is_aliased & (seen.theirs(guess, name)[0] == 0)
        changed[name] = np.where(is_zero, 0, guess.numbers[name])
    words = "the candidate has 0 where R has no estimate, as SAS, Stata and Julia do."
    return Explained(guess.having(**changed), cause("Zero for an aliased term", words))


def auc_direction(guess: Guess, seen: Evidence) -> Explained | None:
    numbers = guess.numbers
    name = "auc" if "auc" in numbers else "estimate" if "auc" in seen.table.query else None
    if name is None or name not in numbers:
        return None
    turned = {a: 1 - numbers[b] for a, b in (LIMITS, LIMITS[::-1]) if b in numbers}
    words = "the candidate's AUC is 1 minus R's: it takes the other event, or a lower score for it."
    changed = guess.having(**{name: 1 - numbers[name]}, **turned)
    return Explained(changed, cause("The AUC's direction", words))


def other_scale(guess: Guess, _: Evidence) -> Explained | None:
    if not guess.has("term", "estimate"):
        return None
    ours, theirs = ("ratios", "logs") if guess.ratios else ("logs", "ratios")
    words = f"the candidate gives {theirs} where the reference has {ours}; see `exponentiate`."
    return Explained(replace(guess, ratios=not guess.ratios), cause("Another scale", words))


# In the order in which they combine.
HYPOTHESES: tuple[Hypothesis, ...] = (
    other_reference_level,
    other_reference_outcome,
    flipped_sign,
    flipped_slopes,
    log_increments,
    alpha_for_theta,
    zero_for_aliased,
    auc_direction,
    other_scale,
)
