"""Fits assets/usefulness.toml on blind ratings. Needs numpy and scipy.

    fit_usefulness.py RATINGS.jsonl --words DRAFTS.jsonl... --meaning DRAFTS.jsonl... > usefulness.toml

The drafts are what `cargo bench --bench quality -- --drafts=BACK` prints, without and with an encoder. A rating is
{"case": ID, "draft": LABEL, "use": 0 to 3, "flags": ["patchwork", "harmful"]}, where the label is the first six
hexadecimal digits of the SHA-1 of the draft's text with its white space folded.

The ranking is a ridge regression of each draft's worth on its cues, both less their means within the request. The
chances are then an ordinal logistic regression on the four best drafts of each request, since only those are shown.
"""

import argparse
import hashlib
import json

import numpy as np
from scipy.optimize import lsq_linear, minimize

BESPOKE, ROUTINE = 0.12, 0.28  # as in src/suggest/usefulness/mod.rs
RIDGE, TIE, CONTEXT_RIDGE, SHOWN = 120, 120, 300, 4
# A cue whose direction is plain may not be fitted the other way, which helps on desks that were not rated.
BAD = """stale rare numbers asks_given opens_badly bound odd_joy odd_apology odd_referral odd_substance odd_contact
old_contact svm_lost dropped dropped_earlier changed_one_off foreign prompted unsupported request_like own_words lost_fit
own_fit short age promises restates""".split()
GOOD = """whitened canonical fit lasting_support support lowest_lift svm_fit document profile same_length weight
recent_agreement canonical_agreement dropped_tie""".split()
# The least that these cost. Raters overlook slots and attachments, which operators cannot.
LEAST_COST = {"changed": 0.02, "unfilled": 0.12, "attaches": 0.08}


def rows(path):
    with open(path, encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def label(text):
    return hashlib.sha1(" ".join(text.split()).encode()).hexdigest()[:6]


def worth(rating):
    return [0, 0.2, 0.7, 1][rating["use"]] - 0.4 * ("harmful" in rating["flags"]) - 0.15 * ("patchwork" in rating["flags"])


class Request:
    def __init__(self, row, ratings):
        drafts = list({draft["text"]: draft for draft in reversed(row["drafts"])}.values())
        self.names = list(row["context"])
        self.context = np.array(list(row["context"].values()))
        self.cues = np.array([list(draft["cues"].values()) for draft in drafts])
        self.ratings = [ratings.get((row["case"], label(draft["text"]))) for draft in drafts]
        self.rated = [at for at, rating in enumerate(self.ratings) if rating]
        self.routine = float(np.clip((row["context"]["precision"] - BESPOKE) / (ROUTINE - BESPOKE), 0, 1))


def spread(values):
    deviation = values.std(0)
    return np.where(deviation < 1e-4, np.inf, np.maximum(deviation, 0.02))


def fit_ranking(requests):
    """The bespoke weights and the routine ones, each drawn toward zero and toward the other."""
    centred = lambda values: values - np.mean(values, 0)
    cues = np.vstack([centred(it.cues[it.rated]) for it in requests])
    worths = np.concatenate([centred(np.array([worth(it.ratings[at]) for at in it.rated])) for it in requests])
    routine = np.concatenate([[it.routine] * len(it.rated) for it in requests])[:, None]
    names, scale = requests[0].names, spread(cues)
    one = np.eye(len(names))
    design = np.vstack([np.c_[cues / scale * (1 - routine), cues / scale * routine], RIDGE**0.5 * np.eye(2 * len(names)), TIE**0.5 * np.c_[one, -one]])
    low = [0 if name in GOOD else -np.inf for name in names]
    high = [-LEAST_COST[name] * min(size, 1) if name in LEAST_COST else 0 if name in BAD else np.inf for name, size in zip(names, scale)]
    targets = np.r_[worths, np.zeros(3 * len(names))]
    return lsq_linear(design, targets, (low * 2, high * 2), method="bvls").x.reshape(2, -1) / scale


def fit_chances(requests, weights):
    """The two intercepts, the slope on the score, and the weights of the context."""
    scores, contexts, marks = [], [], []
    for request in requests:
        own = request.cues @ ((1 - request.routine) * weights[0] + request.routine * weights[1])
        for at in filter(request.ratings.__getitem__, np.argsort(-own)[:SHOWN]):
            scores.append(own[at]), contexts.append(request.context), marks.append(request.ratings[at]["use"])
    contexts, reached = np.array(contexts), np.array(marks)[:, None] >= [2, 3]
    mean, scale = contexts.mean(0), spread(contexts)
    design = np.c_[scores, (contexts - mean) / scale]

    def loss(values):
        odds = (design @ values[2:])[:, None] + values[:2]
        errors, shrunk = 1 / (1 + np.exp(-odds)) - reached, np.r_[0, 0, 0, values[3:]]
        total = (np.logaddexp(0, odds) - reached * odds).sum() + CONTEXT_RIDGE / 2 * shrunk @ shrunk
        return total, np.r_[errors.sum(0), design.T @ errors.sum(1)] + CONTEXT_RIDGE * shrunk

    values = minimize(loss, np.zeros(design.shape[1] + 2), jac=True, method="L-BFGS-B").x
    context = values[3:] / scale
    return values[:2] - context @ mean, values[2], context


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ratings")
    parser.add_argument("--words", nargs="+", required=True)
    parser.add_argument("--meaning", nargs="+", required=True)
    options = parser.parse_args()
    ratings = {(row["case"], row["draft"]): row for row in rows(options.ratings)}
    print("# The weights of the cues in src/suggest/usefulness/cues.rs, without an encoder and with one.")
    print("# Written by benches/fit_usefulness.py, from blind, model-labelled ratings.")
    for mode in ("words", "meaning"):
        requests = [Request(row, ratings) for path in getattr(options, mode) for row in rows(path) if row["drafts"]]
        requests = [request for request in requests if request.rated]
        weights = fit_ranking(requests)
        for at, regime in enumerate(("bespoke", "routine")):
            (usable, as_is), slope, context = fit_chances([it for it in requests if round(it.routine) == at], weights)
            print(f"\n[{mode}.{regime}]\nusable = {usable:.3f}\nas_is = {as_is:.3f}")
            for table, values in (("draft", slope * weights[at]), ("context", context)):
                print(f"\n[{mode}.{regime}.{table}]")
                print("\n".join(f"{name} = {value:.3f}" for name, value in zip(requests[0].names, values) if abs(value) >= 0.0005))


if __name__ == "__main__":
    main()
