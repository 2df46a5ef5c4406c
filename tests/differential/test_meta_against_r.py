"""Generated meta-analyses against metafor. EVERY_CASE=1 runs all 90, and CI a sample."""

import warnings

import pandas as pd
import pytest
from support import ROOT, assert_close, emitted, rscript

from differential.meta_designs import draw, seeds

SEEDS = seeds([0, 1, 2, 3, 4, 5, 8, 11, 14, 20])
ROW = ["estimate", "std_error", "p_value", "conf_low", "conf_high"]
NEW = pd.DataFrame({"g": ["w"], "outcome": ["q"], "x": [0.5]})
QUESTIONS = {
    "coefficients": lambda fit: fit.coefficients()[ROW],
    "q": lambda fit: fit.glance()[["q", "q_p_value"]],
    "weights": lambda fit: fit.augment()["percent_weight"].dropna(),
    "moderators": lambda fit: fit.glance()[["statistic", "p_value"]],
    "components": lambda fit: fit.heterogeneity(level=None)["estimate"],
    "egger": lambda fit: fit.egger_test()[["statistic", "p_value"]],
    "leave_one_out": lambda fit: fit.leave_one_out()[ROW],
    "influence": lambda fit: fit.influence().dropna()[
        ["student_residual", "dffits", "cooks_distance", "leverage"]
    ],
    "trim_and_fill": lambda fit: fit.trim_and_fill()[["n_filled", *ROW[:3]]],
    "heterogeneity": lambda fit: fit.heterogeneity()[["estimate", "conf_low", "conf_high"]],
    "predict": lambda fit: fit.predict(NEW)[[*ROW[:2], "conf_low", "pred_low", "pred_high"]],
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meta")
    parts = ("support/emit.R", "differential/meta_answers.R")
    lines = [(ROOT / "tests" / part).read_text("utf-8") for part in parts]
    for design in map(draw, SEEDS):
        design.rows.to_csv(folder / f"{design.name}.csv", index=False)
        lines.append(f"answer_design('{design.name}', quote({design.r_call}))")
    (folder / "designs.R").write_text("\n".join(lines), "utf-8")
    return emitted(rscript("designs.R", cwd=folder))


@pytest.mark.parametrize("repair", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_no_table_differs_from_metafor_silently(answers, seed, repair):
    design = draw(seed)
    own = {key.split("/")[1]: v for key, v in answers.items() if key.startswith(f"{design.name}/")}
    assert len(own) >= 5
    for question, expected in own.items():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = QUESTIONS[question](design.fit(repair=repair))
        is_repaired = any(getattr(each.message, "repairs", ()) for each in caught)
        assert repair or not is_repaired
        if not is_repaired:
            assert_close(found, expected, 1e-4, 1e-7)
