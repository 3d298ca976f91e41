from types import SimpleNamespace

from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.live.probe_results import ProbeResults, SampleFilter
from rgbd_app.live.probes import Probe
from rgbd_app.recognition.outcome import Outcome

SAMPLES = [Sample(Labels(subject=name), None) for name in ("Ada", "Bo", "Bo", "Cy", "Ada")]


def probe(outcome, *rows):
    scored = SimpleNamespace(answer=SimpleNamespace(outcome=outcome))
    return Probe(rows, rows[-1], SAMPLES[rows[-1]].labels, scored)


def all_but_the_last():
    results = ProbeResults(len(SAMPLES))
    results.add(probe(Outcome.NAMED, 0))
    results.add(probe(Outcome.WRONG_NAME, 1, 2))
    results.add(probe(Outcome.NO_FACE, 3))
    return results


def test_a_take_counts_once_and_the_tally_says_whether_it_is_complete():
    results = all_but_the_last()
    assert results.tally_line() == "1 of 3 right, 2 mistakes so far"
    results.add(probe(Outcome.ENROLLED_CAPTURE, 4))
    assert results.tally_line() == "1 of 3 right, 2 mistakes"


def test_a_filter_lists_by_label_and_by_outcome():
    results, wrong = all_but_the_last(), frozenset([Outcome.WRONG_NAME])
    assert SampleFilter(subject="Ada").positions(SAMPLES, results) == [0, 4]
    assert SampleFilter(outcomes=wrong).positions(SAMPLES, results) == [1, 2]
    assert SampleFilter(subject="Ada", outcomes=wrong).positions(SAMPLES, results) == []


def test_the_next_mistake_is_a_takes_deciding_frame_or_a_sample_with_no_result_yet():
    results = all_but_the_last()
    stops = [SampleFilter().next_mistake(SAMPLES, results, after) for after in range(5)]
    assert stops == [2, 2, 3, 4, None]
    assert SampleFilter(subject="Cy").next_mistake(SAMPLES, results, 0) == 3
    assert (
        SampleFilter(outcomes=frozenset([Outcome.NO_FACE])).next_mistake(SAMPLES, results, 0) == 3
    )
