"""What a run's summary and its page lead with: how it did, and whether that is clear."""

from collections.abc import Iterable

from hannan.inference.metrics import OF_RUNS
from hannan.inference.ratios import direction
from hannan.inference.verdict import Verdict, Versus
from hannan.report.certainty import TOO_FEW, rests_on_wild_rounds, score_text, weighing
from hannan.report.words import RIVALS, counted, expert_name, in_a_list, relative, standing

_OUTCOMES = {
    "clearly better": "clearly beat",
    "the same": "matched",
    "could be luck": "cannot be told from",
    TOO_FEW: "has too few rounds to be told from",
    "clearly worse": "clearly trailed",
}


def headline(subject: str, verdict: Verdict) -> str:
    said = {name: clarity(versus) for name, versus in verdict.against.items()}
    clauses = [
        f"{verb} {in_a_list(rivals)}"
        for outcome, verb in _OUTCOMES.items()
        if (rivals := [f"the {rival(name, verdict)}" for name in said if said[name] == outcome])
    ]
    *first, last = clauses
    return f"{subject} {', '.join(first)}, but {last}" if first else f"{subject} {last}"


def rival(name: str, verdict: Verdict) -> str:
    """With many series, the audit's `best_expert` is another for each."""
    is_for_all = name == "best_expert" and verdict.series > 1
    return "best single expert" if is_for_all else RIVALS[name]


def rival_and_choice(name: str, verdict: Verdict) -> str:
    expert = verdict.against[name].expert
    return rival(name, verdict) + ("" if expert is None else f" ({expert_name(expert)})")


def clarity(versus: Versus) -> str:
    if standing(versus.ratio, 1) == 0:
        return "the same"
    if versus.p_value is None:
        return TOO_FEW
    return ("could be luck", "clearly worse", "clearly better")[
        direction(versus.ratio, versus.p_value)
    ]


def interval(versus: Versus) -> str:
    """
    >>> interval(Versus(1.0, 9, 0.9, 0.8, 0.95, 0.01)), interval(Versus(1.0, 9, 0.9, 0.8, 1.1, 0.3))
    ('20.0% to 5.0% lower', '20.0% lower to 10.0% higher')
    """
    if versus.low is None or versus.high is None or clarity(versus) == "the same":
        return ""
    low, high = relative(versus.low, 1), relative(min(versus.high, 1e5), 1)
    shared = low.endswith(ending := f"% {high.split()[-1]}")
    return f"{low.removesuffix(ending[1:]) if shared else low} to {high}"


def label(verdict: Verdict) -> str:
    return OF_RUNS[verdict.metric].label


def score(verdict: Verdict, value: float) -> str:
    return score_text(OF_RUNS[verdict.metric], value)


def notes(verdict: Verdict) -> Iterable[str]:
    yield from weighing(OF_RUNS[verdict.metric], verdict.series, verdict.unscaled_series)
    wild = {f"the {rival(name, verdict)}": own.wild_rounds for name, own in verdict.against.items()}
    yield from rests_on_wild_rounds(wild)
    best = verdict.against["best_expert"]
    yield f"The {rival('best_expert', verdict)} is picked in hindsight."
    if best.rows < verdict.against["mean"].rows:
        rows = f"{counted(best.rows)} of {expert_name(best.expert)}"
        yield f"On the {rows}, this run scores {score(verdict, best.ratio * best.score)}."
