"""The colours and axis labels that the plots of the window and the report share."""

from typing import NamedTuple

# Okabe and Ito's colours, which people with colour blindness can tell apart, on light and on dark.
SERIES = ("#3b8ee0", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")
SAME_PERSON, DIFFERENT_PEOPLE = ("Same person", SERIES[0]), ("Different people", SERIES[1])


class PlotLabels(NamedTuple):
    title: str
    x: str
    y: str


CMC = PlotLabels("CMC", "Rank", "Within the rank")
DET = PlotLabels("DET", "False accepts", "False rejects")
SCORES = PlotLabels("Scores", "Score", "Pairs")
