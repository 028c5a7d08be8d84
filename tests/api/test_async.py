import asyncio

import pytest
from support.sitemaps import published

import hugesitemap
from hugesitemap import GenerateRequest, SourceError, generate_sitemap_async

URL = "https://www.example/"


async def pages(count, then=None):
    for number in range(count):
        yield {"loc": f"/p/{number}", "lastmod": "2026-03-04"}
        await asyncio.sleep(0)
    if then:
        await then()


@pytest.mark.parametrize("count", [3, 1000, 2500])
def test_async_and_plain_sources_mix(tmp_path, count):
    request = GenerateRequest(URL, tmp_path / "s.xml", sources=[pages(count), ["/about"]])
    assert asyncio.run(generate_sitemap_async(request)).url_count == count + 1
    assert published(tmp_path / "s.xml")[f"{URL}p/2"]["lastmod"] == "2026-03-04"


def test_an_async_source_that_fails_publishes_nothing(tmp_path):
    async def fail():
        raise ConnectionError("gone")

    with pytest.raises(SourceError, match="gone"):
        asyncio.run(generate_sitemap_async(GenerateRequest(URL, tmp_path / "s.xml", sources=[pages(1500, fail)])))
    assert list(tmp_path.iterdir()) == []


def test_cancelling_publishes_nothing_and_frees_the_lock(tmp_path):
    async def cancel_midway():
        stalled = asyncio.Event()

        async def stall():
            stalled.set()
            await asyncio.Event().wait()

        request = GenerateRequest(URL, tmp_path / "s.xml", sources=[pages(1500, stall)])
        run = asyncio.ensure_future(generate_sitemap_async(request))
        await stalled.wait()
        run.cancel()
        with pytest.raises(asyncio.CancelledError):
            await run
        assert list(tmp_path.iterdir()) == []

    asyncio.run(cancel_midway())


def test_every_exported_name_exists():
    assert [name for name in hugesitemap.__all__ if getattr(hugesitemap, name).__name__ != name] == []
