"""What the counts say identifies the topics, as the fitted model reports it."""

from dataclasses import dataclass
from typing import Literal

DocumentsCondition = Literal["dirichlet-weights", "pure-documents"]
EVIDENCE = {
    "dirichlet-weights": "the documents' weights are consistent with a Dirichlet law",
    "pure-documents": "every topic has documents that are about it alone",
}


@dataclass(frozen=True)
class Identification:
    """Many sets of topics give the same expected counts, and only a further condition picks one.

    `str` of it says the same in sentences.
    """

    was_tested: bool = True  # not if K topics fail to describe the counts
    anchors: bool = False  # whether every topic has words of its own
    documents: DocumentsCondition | None = None
    # The mean l1 distance between the topics that the words give and those that the documents give.
    distance: float | None = None
    agree: bool | None = None  # whether noise explains that distance, where both conditions hold

    @property
    def conditions(self) -> tuple[str, ...]:
        """The names of the conditions that hold."""
        return ("anchors",) * self.anchors + ((self.documents,) if self.documents else ())

    def __str__(self) -> str:
        if not self.was_tested:
            return (
                "No condition is known to identify these topics. The counts do not show exactly this many "
                "topics above their noise, which is usual for real text, so neither anchor words nor the "
                "documents' weights could be tested. The topics are those that predict the words best."
            )
        apart = f"{self.distance or 0:.2g} a topic in ℓ¹, on a scale from 0 to 2"
        if self.anchors and self.documents:
            both = f"Every topic has anchor words, and {EVIDENCE[self.documents]}."
            if self.agree:
                return f"{both} Either identifies the topics, and the two agree within their noise ({apart})."
            return (
                f"{both} But the two conditions give different topics ({apart}), and both fit the counts. "
                "The fit follows the anchor words, or goes halfway if the gap is within one word's noise."
            )
        if self.anchors:
            return "Anchor words identify the topics: every topic has words that no other topic uses."
        if self.documents:
            return (
                f"The documents identify the topics: {EVIDENCE[self.documents]}. Not every topic shows "
                f"anchor words, and topics that assumed them would differ by {apart}."
            )
        others = "" if self.distance is None else f" Those that the documents suggest differ by {apart}."
        return (
            "Nothing identifies these topics: anchor words, Dirichlet weights and pure documents were looked "
            f"for, and not found. The fit gives the topics that the words suggest.{others}"
        )
