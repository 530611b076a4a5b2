"""What the verdicts of several studies add up to."""

from collections import Counter
from dataclasses import dataclass
from math import isnan

from topicrates.analysis.report import Report
from topicrates.analysis.results import count_faults, failed_draws_text
from topicrates.analysis.verdicts import HOLDING, INCONCLUSIVE, Finding

CONJECTURE = "Conjecture"
SUPPORTED, CONTRADICTED, UNDECIDED, OPEN = "supported", "contradicted", "undecided", "open"
FAILING = ("refuted", "violated")
PROVED = ("Theorem", "Lemma")
FIRST_SOURCES = (*PROVED, CONJECTURE)


@dataclass(frozen=True, eq=False)
class Entry:
    """A finding, with the name of its study's folder."""

    study: str
    finding: Finding

    @property
    def is_control(self) -> bool:
        return self.finding.claim.origin == "control"

    @property
    def is_on_conjecture(self) -> bool:
        claim = self.finding.claim
        return claim.source == CONJECTURE and claim.origin in ("paper", "ours")

    @property
    def is_the_papers(self) -> bool:
        return self.finding.claim.origin == "paper" and not self.is_on_conjecture

    @property
    def title(self) -> str:
        return self.finding.claim.title or self.finding.claim.name

    @property
    def summary(self) -> str:
        """It was written for the expected verdict, so with any other there is none."""
        return self.finding.claim.summary if self.finding.is_expected else ""

    @property
    def measurement(self) -> str:
        claim = self.finding.claim
        if isnan(self.finding.interval.estimate):
            return self.finding.measured
        quantity = (
            "largest value" if claim.kind == "tolerance" else "worst " * claim.every_cell + claim.quantity
        )
        return f"{quantity} {self.finding.measured}"

    @property
    def remarks(self) -> str:
        return "; ".join(filter(None, [self.finding.note, self.finding.advice]))

    @property
    def verdict(self) -> str:
        """On their own, "tight" and "loose" do not tell a reader that the bound holds."""
        verdict = self.finding.verdict
        return f"holds and is {verdict}" if verdict in ("tight", "loose") else verdict

    @property
    def outcome(self) -> str:
        """The verdict, in words that say whether it is good news."""
        verdict, expected = self.verdict, self.finding.claim.expected
        if not self.finding.is_expected:
            return f"{'CONTROL FAILED: ' * self.is_control}{verdict}, but expected: {expected}"
        if self.is_control:
            return f"control passed ({verdict}, as expected)"
        if self.is_on_conjecture:
            return f"{verdict}, on these designs only"
        return f"{verdict}, as expected" if verdict in FAILING and not self.is_the_papers else verdict

    @property
    def status(self) -> str:
        """What the verdict says of the claim, whatever was expected."""
        verdict = self.finding.verdict
        return CONTRADICTED if verdict in FAILING else UNDECIDED if verdict == INCONCLUSIVE else SUPPORTED

    @property
    def tone(self) -> str:
        """The class that colours the outcome."""
        if not self.finding.is_expected:
            return CONTRADICTED
        if self.is_control:
            return SUPPORTED
        return self.status if self.is_the_papers or self.status == SUPPORTED else OPEN


@dataclass(frozen=True, eq=False)
class Line:
    """One result of the paper, with the claims that test it."""

    source: str
    entries: list[Entry]

    @property
    def status(self) -> str:
        """One bad verdict outweighs any number of good ones."""
        if self.source == CONJECTURE:
            return OPEN
        statuses = {entry.status for entry in self.entries}
        return next(status for status in (CONTRADICTED, UNDECIDED, SUPPORTED) if status in statuses)

    @property
    def tally(self) -> str:
        return counted(len(self.entries), "measurement") if self.status == OPEN else tally(self.entries)

    @property
    def summaries(self) -> list[str]:
        return [entry.summary for entry in self.entries if entry.summary]

    @property
    def shown(self) -> list[Entry]:
        """The tests that did not pass or, if the line has nothing else to say, its first test."""
        if self.status == SUPPORTED and not self.summaries:
            return self.entries[:1]
        return [entry for entry in self.entries if entry.is_the_papers and entry.status != SUPPORTED]

    @property
    def studies(self) -> list[str]:
        return list(dict.fromkeys(entry.study for entry in self.entries))


def entries_of(report: Report) -> list[Entry]:
    return [Entry(report.folder.name, finding) for finding in report.findings]


def paper_lines(entries: list[Entry]) -> list[Line]:
    """A line for each source: theorems, lemmas, the conjecture, then the rest."""
    sources: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.is_the_papers or entry.is_on_conjecture:
            sources.setdefault(entry.finding.claim.source or "Other claims", []).append(entry)
    order = sorted(sources, key=lambda source: ([not source.startswith(s) for s in FIRST_SOURCES], source))
    return [Line(source, sources[source]) for source in order]


def answer(entries: list[Entry]) -> str:
    """Whether the paper is right or, if no claim is the paper's, whether the verdicts are as expected."""
    lines = paper_lines(entries)
    if not lines:
        return expectations(entries)
    sources = {s: [line.source for line in lines if line.status == s] for s in (CONTRADICTED, UNDECIDED)}
    n_claims = sum(entry.is_the_papers for entry in entries)
    n_held = sum(entry.is_the_papers and entry.status == SUPPORTED for entry in entries)
    held = f"{n_held} of {counted(n_claims, 'test')} passed"
    proved = {line.status for line in lines if line.source.startswith(PROVED)}
    if any(entry.is_control and not entry.finding.is_expected for entry in entries):
        opening = "We cannot say, because a control failed"
    elif proved == {SUPPORTED} and any(sources.values()):
        opening = "Its theorems and lemmas pass, but not all its other claims do"
    elif sources[CONTRADICTED]:
        opening = "Not entirely" if n_held else "No"
    elif sources[UNDECIDED] or not n_claims:
        opening = "We cannot say yet"
    else:
        opening = "Yes, as far as these simulations can tell"
    doubts = [f"{status.capitalize()}: {', '.join(names)}." for status, names in sources.items() if names]
    return " ".join([f"{opening}: {held}.", *doubts])


def tally(entries: list[Entry]) -> str:
    """How many claims got each verdict. A control counts by whether it passed, since many must be refuted."""

    def kind(entry: Entry) -> str:
        if entry.is_control:
            return "passed as a control" if entry.finding.is_expected else "failed as a control"
        return "held" if entry.finding.verdict in HOLDING else entry.finding.verdict

    counts = Counter(map(kind, entries)).most_common()
    return ", ".join(f"{count} {verdict}" for verdict, count in counts) or "no claims"


def expectations(entries: list[Entry]) -> str:
    if not entries:
        return "No claims are tested."
    n_expected = sum(entry.finding.is_expected for entry in entries)
    return f"{n_expected} of {counted(len(entries), 'claim')} got the expected verdict."


def fits(reports: list[Report]) -> str:
    planned = sum(len(report.results.runs) for report in reports)
    counts = [count_faults(report.results.runs) for report in reports]
    failed, draws = sum(fits for fits, _ in counts), sum(draws for _, draws in counts)
    missing = sum(report.results.n_missing for report in reports)
    text = f"{failed:,} of {counted(planned - missing, 'fit')} failed"
    text += f", and {failed_draws_text(draws)}." if draws else "."
    return f"{text} INCOMPLETE: {missing:,} more are missing." if missing else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
