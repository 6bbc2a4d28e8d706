"""The page of `evaluate --report`."""

from collections.abc import Iterator, Sequence

from gaitcore.evaluate.results import OpenSet, Result, Score
from gaitcore.io.files import StrPath
from gaitcore.report.charts import chart, legend, new_axes
from gaitcore.report.page import Figure, write_page

RANKS_SHOWN = 20


def evaluation_report(path: StrPath, results: Sequence[Result], title: str = "Evaluation") -> None:
    """Write each protocol's rates, CMC, open-set curve and heat map of view against view.

    Parameters
    ----------
    path
        The HTML file.
    results
        What `evaluate` yielded.
    title
        The page's heading.

    Raises
    ------
    FileError
        If `path` cannot be written, or is a file other than an earlier report.
    """
    drawn = ((result, _charts(result)) for result in results)
    write_page(path, "evaluation.html", title=title, results=drawn)


def _charts(result: Result) -> Iterator[Figure]:
    if result.scores:
        yield _cmc(result.scores)
    if result.open_set:
        yield _open_set_curve(result.open_set)


def _cmc(scores: Sequence[Score]) -> Figure:
    axes = new_axes("rank", "found (%)")
    for score in scores:
        found = [100 * rate for rate in score.cmc[:RANKS_SHOWN]]
        axes.plot(range(1, len(found) + 1), found, ".-", label=score.name, clip_on=False)
    axes.set_ylim(top=100)
    axes.locator_params(axis="x", integer=True)
    legend(axes)
    return chart(
        axes,
        "Cumulative match characteristic (CMC): how often the right person is among the first candidates.",
    )


def _open_set_curve(open_set: OpenSet) -> Figure:
    axes = new_axes("strangers given a name (%)", "known people named rightly (%)")
    axes.plot(
        *([100 * point[axis] for point in open_set.curve] for axis in (0, 1)),
        drawstyle="steps-post",
        label="any threshold",
    )
    chosen = 100 * (1 - open_set.strangers_unnamed.value), 100 * open_set.known_named.value
    axes.plot(*chosen, "o", label="the gallery's threshold", clip_on=False)
    axes.set_xscale("symlog", linthresh=1)
    axes.set_xticks([0, 1, 3, 10, 30, 100], ["0", "1", "3", "10", "30", "100"])
    axes.set(xlim=(0, 100), ylim=(0, 101))
    legend(axes)
    return chart(axes, "Open set: a looser threshold names more known people, and more strangers.")
