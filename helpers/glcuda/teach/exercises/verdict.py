"""The result of a check."""

from dataclasses import dataclass, field

from glcuda.teach.diagnosis import Diagnosis


@dataclass(repr=False)
class Verdict:
    """The result of checking an answer. Test `passed`: the object itself is always true.

    Attributes
    ----------
    number : str
        The exercise's number, such as "03.1".
    passed : bool
        Whether the answer was right in every case.
    mistake : str or None
        The name of the mistake. None if the answer passed, and also if no known mistake fits.
    finding : str
        What is wrong, in words.
    detail : str
        A compiler's message, a traceback or a warning, to be shown unchanged.
    printed : str
        What the answer printed in `case`, or in the first case if it passed.
    case : str
        The input that the finding is about.
    cases : list of (str, bool)
        Each input that was tried, and whether the answer was right for it.
    diagnosis : Diagnosis or None
        The comparison of the result with the expected image, if wrong pixels were found.
    heading : str
        One line with the number, and "passed", "not solved yet" or "could not be checked".
    """

    number: str
    passed: bool = False
    mistake: str | None = None
    finding: str = ""
    detail: str = ""
    printed: str = ""
    case: str = ""
    cases: list[tuple[str, bool]] = field(default_factory=list)
    diagnosis: Diagnosis | None = None

    @property
    def heading(self) -> str:
        failed = "could not be checked" if self.mistake == "not_checked" else "not solved yet"
        return f"Exercise {self.number}: {'passed' if self.passed else failed}"

    def __repr__(self) -> str:
        cases = "; ".join(f"{'right' if right else 'wrong'} at {c}" for c, right in self.cases)
        printed = self.printed and f"Your code printed:\n{self.printed.rstrip()}"
        return "\n".join(filter(None, [self.heading, self.finding, self.detail, cases, printed]))

    def _ipython_display_(self) -> None:
        """Display nothing, because `check` has already shown the verdict."""
