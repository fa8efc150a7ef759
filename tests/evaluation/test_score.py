"""Worked examples, and random cases against slow versions that count whole seconds in sets."""

import math
from collections import defaultdict

import numpy as np
import pytest
from pytest import approx

from reelmatch.errors import ReelmatchError
from reelmatch.evaluation import retrieval


def test_one_box_that_partly_overlaps(scored):
    figures = scored(["q,r,0,10,20,30"], ["q,r,2,12,20,40,0.9"])
    assert figures["segment_ap"] == approx(math.sqrt(0.8 * 0.5) * math.sqrt(0.8))
    assert (figures["vcsl_precision"], figures["vcsl_recall"]) == approx((0.4, 0.8))
    assert figures["vcsl_f1"] == approx(8 / 15)
    assert figures["location_f1"] == approx(2 / 3)


def test_ndcr_of_a_miss_and_a_false_alarm(scored):
    truth = [f"q{n},r,0,20,10,30" for n in range(4)]
    matches = [*(f"q{n},r,0,15,20,35,0.9" for n in range(3)), "q3,other,0,5,0,5,0.5"]
    figures = scored(truth, matches, query_hours=2, ref_hours=400)
    assert (figures["recall"], figures["false_alarms"]) == (0.75, 1)
    assert (figures["actual_ndcr_balanced"], figures["actual_ndcr_nofa"]) == approx((0.5, 250.25))
    assert figures["minimal_ndcr_balanced"] == figures["minimal_ndcr_nofa"] == approx(0.25)
    assert figures["location_f1"] == approx(4 / 7)


def test_the_best_fitting_of_two_matches_locates_and_the_other_is_a_false_alarm(scored):
    figures = scored(["q,r,0,10,0,10"], ["q,r,0,1,0,1,0.9", "q,r,1,10,1,10,0.5"])
    assert (figures["hits"], figures["false_alarms"], figures["false_pairs"]) == (1, 1, 0)
    assert figures["location_f1"] == approx(18 / 19)


def test_one_match_finds_only_one_of_two_copies(scored):
    assert scored(["q,r,0,5,0,5", "q,r,5,10,5,10"], ["q,r,0,10,0,10,1"])["recall"] == 0.5


def test_matches_under_the_threshold_count_only_for_rankings(scored):
    figures = scored(["q,r,0,5,0,5"], ["q,r,0,5,0,5,0.2", "q,s,0,5,0,5,0.1"], min_score=0.5)
    assert (figures["recall"], figures["false_alarms"], figures["vcsl_f1"]) == (0, 0, 0)
    assert (figures["micro_ap"], figures["segment_ap"]) == (1, 1)


def test_negative_scores_tie_only_when_they_come_from_segments(scored):
    truth = ["q,r,0,5,0,5"]
    assert scored(truth, ["q,r,0,5,0,5,-1", "q,s,0,5,0,5,-2"])["micro_ap"] == 0.5
    untimed = scored(truth, ["q,r,,,,,-1", "q,s,,,,,-2"])
    assert (untimed["micro_ap"], untimed["recall"], untimed["segment_ap"]) == (1, 1, None)


def test_no_matches_score_zero(scored):
    figures = scored(["q,r,0,5,0,5,crop"], [], query_hours=1, ref_hours=1)
    assert figures["micro_ap"] == figures["segment_ap"] == figures["vcsl_f1"] == 0
    assert figures["actual_ndcr_nofa"] == figures["by_edit"]["crop"]["minimal_ndcr_nofa"] == 1


def test_figures_by_edit(scored):
    truth = ["a,r,0,5,0,5,T10", "b,,,,,,T10", "c,r,0,5,0,5,T2", "c,s,5,9,0,4,blur", "d,,,,,,none"]
    matches = ["a,r,0,5,0,5,1", "b,r,0,5,0,5,1", "c,r,0,5,0,5,1", "stranger,r,0,5,0,5,1"]
    figures = scored(truth, matches)
    assert [(k, v["recall"], v["false_alarms"]) for k, v in figures["by_edit"].items()] == [
        ("T2", 1, 0),
        ("T10", 1, 1),
        ("blur", 0, 0),
        ("none", None, 0),
    ]
    assert (figures["false_alarms"], figures["unlisted_queries"]) == (2, 1)


@pytest.mark.parametrize("hours", [{"query_hours": 1}, {"query_hours": 1, "ref_hours": 0}])
def test_ndcr_needs_both_durations(scored, hours):
    with pytest.raises(ReelmatchError, match="hours of queries and of references"):
        scored(["q,r,0,5,0,5"], [], **hours)


def random_boxes(dice, count):
    starts, lengths = dice.integers(0, 40, (count, 2)), dice.integers(1, 30, (count, 2))
    return [
        (f"q{dice.integers(3)}", f"r{dice.integers(2)}", q, q + a, r, r + b)
        for (q, r), (a, b) in zip(starts.tolist(), lengths.tolist(), strict=True)
    ]


def seconds(boxes, axis):
    return {(*box[:2], t) for box in boxes for t in range(box[2 + 2 * axis], box[3 + 2 * axis])}


def meet(one, other):
    return all(seconds([one], axis) & seconds([other], axis) for axis in (0, 1))


def slow_areas(truth, matches):
    micro = segment = pair_recall = time_recall = 0
    for threshold in sorted({match[6] for match in matches}, reverse=True):
        kept = [match for match in matches if match[6] >= threshold]
        pairs, true = {match[:2] for match in kept}, {box[:2] for box in truth}
        micro += len(pairs & true) / len(pairs) * (len(pairs & true) / len(true) - pair_recall)
        pair_recall = len(pairs & true) / len(true)
        active = [box for box in truth if any(meet(box, match) for match in kept)]
        precision = recall = 1
        for axis in (0, 1):
            right = len(seconds(kept, axis) & seconds(active, axis))
            precision *= math.sqrt(right / len(seconds(kept, axis)))
            recall *= math.sqrt(right / len(seconds(truth, axis)))
        segment += precision * (recall - time_recall)
        time_recall = recall
    return micro, segment


def slow_cover(boxes, others):
    by_pair = defaultdict(lambda: np.zeros((2, 2)))
    for box in boxes:
        met = [other for other in others if meet(box, other)]
        for axis in (0, 1):
            own = seconds([box], axis)
            by_pair[box[:2]][axis] += len(own & seconds(met, axis)), len(own)
    return np.mean([np.prod(sums[:, 0] / sums[:, 1]) for sums in by_pair.values()])


@pytest.mark.parametrize("seed", range(12))
def test_random_boxes_against_slow_versions(scored, seed):
    dice = np.random.default_rng(seed)
    truth = random_boxes(dice, 8)
    matches = [(*box, int(dice.integers(6))) for box in random_boxes(dice, 20)]
    hours = {"query_hours": 10, "ref_hours": 400}
    figures = scored(truth, matches, **hours)
    assert (figures["micro_ap"], figures["segment_ap"]) == approx(slow_areas(truth, matches))
    assert figures["vcsl_precision"] == approx(slow_cover(matches, truth))
    assert figures["vcsl_recall"] == approx(slow_cover(truth, matches))
    correct = [any(meet(match, box) for box in truth) for match in matches]
    assert figures["vcdb_precision"] == approx(np.mean(correct))
    costs = [
        scored(truth, [m for m in matches if m[6] >= threshold], **hours)["actual_ndcr_balanced"]
        for threshold in range(7)
    ]
    assert figures["minimal_ndcr_balanced"] == approx(min(costs))


def test_average_precision_and_curve_of_a_ranking():
    ranking = retrieval.ranked({"e": 5, "x": 4, "s": 3, "y": 2, "z": 2})
    assert retrieval.average_precision(ranking, {"e", "s", "z"}) == approx((1 + 2 / 3 + 3 / 5) / 3)
    curve = retrieval.precision_curve(ranking, {"e", "s", "z"})
    assert curve == approx([1] * 7 + [2 / 3] * 7 + [0.6] * 7)


def test_a_positive_that_is_never_retrieved_has_precision_zero():
    assert retrieval.average_precision(["a"], {"a", "b"}) == 0.5
    assert retrieval.precision_curve(["a"], {"a", "b"}) == approx([1] * 11 + [0] * 10)
