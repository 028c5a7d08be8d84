"""What every entry passes on its way from the sources to the shards."""

from __future__ import annotations

from ..sitemap.batch import Batch
from ..sitemap.dates import DAY, seconds_of
from ..sitemap.extensions import Node, pack, packed_xml_bytes, unpack, uses_prefix
from ..sitemap.limits import MAX_ENTRY_BYTES, MAX_URL_LENGTH, MIN_URL_LENGTH, NEWS_SECONDS
from ..tally import Tally


def within_length_limits(batch: Batch, tally: Tally) -> Batch:
    # Half of the limit: a reader counts by whole blocks, and must be able to read back whatever we write.
    if any(batch.extensions) and max(sizes := list(map(packed_xml_bytes, batch.extensions))) > MAX_ENTRY_BYTES // 2:
        for at, size in enumerate(sizes):
            if size > MAX_ENTRY_BYTES // 2:
                batch.extensions[at] = ""
                tally.drop("extensions_too_large", batch.locs[at])
    lengths = set(map(len, batch.locs))
    if min(lengths) >= MIN_URL_LENGTH and max(lengths) <= MAX_URL_LENGTH:
        return batch
    tally.skip_all("url_too_long", [loc for loc in batch.locs if len(loc) > MAX_URL_LENGTH])
    tally.skip_all("url_too_short", [loc for loc in batch.locs if len(loc) < MIN_URL_LENGTH])
    return batch.where([MIN_URL_LENGTH <= len(loc) <= MAX_URL_LENGTH for loc in batch.locs])


def split_off_news(batch: Batch, now: int, tally: Tally) -> tuple[Batch, Batch]:
    """Every URL without its news element, and the recent articles with nothing else.

    So an article that ages out rewrites the news file alone.
    """
    news = Batch()
    if not uses_prefix("".join(batch.extensions), "news"):
        return batch, news
    extensions = batch.extensions.copy()
    for at, packed in enumerate(batch.extensions):
        if uses_prefix(packed, "news"):
            nodes = unpack(packed)
            article = next(node for node in nodes if node[0] == "news:news")
            extensions[at] = pack([node for node in nodes if node is not article])
            if _published_until(article) > now - NEWS_SECONDS:
                news.extend(Batch([batch.locs[at]], [batch.lastmods[at]], extensions=[pack([article])]))
            else:
                tally.drop("news_older_than_two_days", batch.locs[at])
    return Batch(*batch.columns[:4], extensions, batch.digests), news


def _published_until(article: Node) -> int:
    text = next(str(child[2]) for child in article[2] if child[0] == "news:publication_date")
    day, _, time = text.partition("T")
    # Python 3.10 reads only some lengths of fraction, and none matters here.
    return seconds_of(f"{day}T{time[:8]}{time[8:].lstrip('.0123456789')}") if time else seconds_of(day) + DAY - 1
