"""Refusing a set that looks like an accident. docs/publishing.md states these rules for users."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import PublishError
from ..tally import Tally
from ..wording import counted

HARMLESS_LOSS = 100
"""So many URLs may leave a large site, and only a folder of so many can be told from a lost mount."""
FEW = 5
SHOWN = 3

_LEFT = "The published sitemap was left as it is."
_WAY_THROUGH = "If they are really gone, run once with --allow-shrink."


class Loss(NamedTuple):
    """Of the site or of one source."""

    before: int
    after: int
    gone: int
    """Published URLs that no source lists any more, however many others are new."""
    examples: Sequence[str] = ()

    def is_cut_off(self, max_shrink: float) -> bool:
        return min(self.before - self.after, self.gone) > max(HARMLESS_LOSS, self.before * max_shrink)

    def is_accident(self, max_shrink: float, least_replaced: int = FEW) -> bool:
        is_replaced = self.gone >= least_replaced and self.gone > self.before * max(0.5, max_shrink)
        return is_replaced or self.is_cut_off(max_shrink)


def check_not_empty(url_count: int, tally: Tally, sources: Sequence[str] = ()) -> None:
    if not url_count:
        reasons = "; ".join(
            f"{count:,} {reason}" + "".join(f", such as {example}" for example in tally.examples[reason][:1])
            for reason, count in sorted(tally.skipped.items(), key=lambda item: -item[1])[:SHOWN]
        )
        origin = f" from {' or '.join(sources[:SHOWN])}" if sources else ""
        skipped = f" (skipped: {reasons})" if reasons else ""
        advice = " ".join(["Check the site's sources and filters, and that its folders are mounted.", *tally.notes])
        raise PublishError(
            f"there are no URLs to list{origin}{skipped}, and an empty sitemap is invalid. {_LEFT} {advice}"
        )


def too_much_lost(subject: str, loss: Loss, max_shrink: float, notes: Sequence[str]) -> PublishError:
    if loss.is_cut_off(max_shrink):
        cause = f"would shrink from {loss.before:,} to {counted(loss.after, 'URL')}, by more than max_shrink"
        cause += f" ({max_shrink:.0%})"
    else:
        cause = f"would lose {loss.gone:,} of its {loss.before:,} URLs, and list {loss.after:,}"
    return PublishError(" ".join([f"{subject} {cause}.", *_lost(loss), _LEFT, *notes, _WAY_THROUGH]))


def empty_source(label: str, loss: Loss, notes: Sequence[str]) -> PublishError:
    earlier = (
        f"had {counted(loss.before, 'URL')}" if loss.before else f"the sitemap would lose {counted(loss.gone, 'URL')}"
    )
    cause = f"{label} is empty, but {earlier}."
    remedy = f"{_WAY_THROUGH} If this source is empty at times, set may_be_empty = true on it."
    return PublishError(" ".join([cause, *_lost(loss), _LEFT, *notes, remedy]))


def emptied_folder(path: str, url: str, loss: Loss) -> PublishError:
    cause = f"{path} is still there, but all {loss.gone:,} URLs published under {url} are gone: is it mounted?"
    return PublishError(" ".join([cause, *_lost(loss), _LEFT, _WAY_THROUGH]))


def out_of_order(label: str, earlier: str, later: str) -> PublishError:
    return PublishError(
        f"{label} gave {later} after {earlier}, but a Source must give its URLs sorted, once each. {_LEFT} "
        "Sort them, or pass a plain iterable, which may be in any order."
    )


def _lost(loss: Loss) -> list[str]:
    return [f"Among those lost: {', '.join(loss.examples)}."] if loss.examples else []
