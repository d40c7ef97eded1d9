from html.parser import HTMLParser
from itertools import pairwise

from refinterp.locate.endings import Conclusion, Ending
from refinterp.locate.report import write_report
from refinterp.locate.search import Result
from refinterp.locate.steps import Step
from refinterp.verdict import Verdict


def tags_of(steps, folder):
    conclusion = Conclusion(Ending.NO_FAULT, Verdict.ROUNDING, "<script>", ("<script>",))
    page = write_report(Result("node", tuple(steps), conclusion, ("<script>",)), "<script>", "tvm", folder)
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page.read_text())
    return tags


def test_a_larger_error_is_drawn_higher_and_a_later_step_further_right(tmp_path):
    errors = [0.0, 1e-7, 1e-3, float("inf")]
    steps = [Step(n, "a", "b", Verdict.ROUNDING, "", error=error) for n, error in enumerate(errors)]
    dots = [(float(dot["cx"]), float(dot["cy"])) for tag, dot in tags_of(steps, tmp_path) if tag == "circle"]
    assert len(dots) == 4  # in a group that is turned upside down
    assert all(a[0] < b[0] and 0 <= a[1] < b[1] <= 220 for a, b in pairwise(dots))


def test_a_models_names_stay_text(tmp_path):
    step = Step(0, "<script>", "<script>", Verdict.UNSUPPORTED, "<script>")
    assert "script" not in [tag for tag, _ in tags_of([step], tmp_path)]
