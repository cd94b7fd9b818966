"""The figures, as functions that return a matplotlib Figure."""

from bayes_rg.report.cat_plots import plot_cat_accuracy, plot_cat_precision, plot_exposure
from bayes_rg.report.check_plots import (
    plot_calibration,
    plot_check,
    plot_comparison,
    plot_loo,
    plot_prior_sensitivity,
    plot_recovery,
)
from bayes_rg.report.comparison_plots import (
    plot_agreement,
    plot_disagreement,
    plot_score_effects,
    plot_truth,
)
from bayes_rg.report.plots import plot_effort, plot_item_shifts, plot_score_shifts
from bayes_rg.report.study_plots import plot_effects, plot_expected_bias, plot_ridges

__all__ = [
    "plot_agreement",
    "plot_calibration",
    "plot_cat_accuracy",
    "plot_cat_precision",
    "plot_check",
    "plot_comparison",
    "plot_disagreement",
    "plot_effects",
    "plot_effort",
    "plot_expected_bias",
    "plot_exposure",
    "plot_item_shifts",
    "plot_loo",
    "plot_prior_sensitivity",
    "plot_recovery",
    "plot_ridges",
    "plot_score_effects",
    "plot_score_shifts",
    "plot_truth",
]
