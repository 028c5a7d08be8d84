"""Plain words for the reasons that a run counts, for a reader who has never seen this program."""

from __future__ import annotations

from typing import NamedTuple


class Reason(NamedTuple):
    title: str
    meaning: str
    is_problem: bool = False
    """Something on the site or in its data should be put right."""


def _problem(title: str, meaning: str) -> Reason:
    return Reason(title, meaning, is_problem=True)


REASONS = {
    # Files
    "built_in_rule": Reason(
        "Private or technical files", "Hidden files, keys, databases, logs and backups are not for visitors."
    ),
    "server_script": Reason(
        "Server programs", "Files such as PHP scripts run on the server, and are not pages themselves."
    ),
    "owner_only": Reason("Files that only their owner may read", "The web server would refuse them to visitors."),
    "htaccess": Reason("Closed by .htaccess", "The web server denies them to visitors, or asks for a login."),
    "error_page": Reason("Error pages", "The server shows them when something is wrong, as it does 404.html."),
    "verification_file": Reason("Proofs of ownership", "They only show a search engine whose site this is."),
    "ignored": Reason("Left out by a rule", "One of the site's own rules says not to list these."),
    "not_kept": Reason("Not chosen by a rule", "The site lists only what its rules name, and none names these."),
    "nothing_kept_inside": Reason("Folders with nothing to list", "Everything in them was left out."),
    "own_file": Reason("The sitemap's own files", "A sitemap does not list itself."),
    "directory_link": Reason("Links to folders", "Their files would be listed a second time."),
    "link_loop": _problem("Links that go in a circle", "They lead back to a folder above them."),
    "broken_link": _problem("Links to missing files", "What they point to is no longer there."),
    "odd_key": _problem("Odd names in the bucket", 'They hold "//", ".." or a control character, so no address fits.'),
    "special_file": Reason("Not ordinary files", "Pipes, sockets and devices cannot be pages."),
    "vanished": Reason("Deleted meanwhile", "They were removed while the run was reading the folder."),
    "no_index_page": Reason("Folders with no page", "With no index page, their address shows nothing to read."),
    "no_commit_date": Reason("No date in git", "These files were never committed, so they are listed with no date."),
    # Pages
    "listed": Reason("Listed", "They answered, and may appear in search results."),
    "unchanged": Reason("Listed, unchanged", "The site said that they are as they were at the last crawl."),
    "kept": _problem("Listed, but failing", "They did not answer this time, and keep the entry that they had."),
    "failed": _problem("Server errors", "The site answered with an error of its own, or not at all."),
    "broken": _problem("Pages that do not exist", "Something links to them, but they are gone or closed to visitors."),
    "redirect": Reason("Redirects", "They send visitors to another address, which is the one to list."),
    "meta_refresh": Reason("Pages that forward at once", "They send visitors on to another address."),
    "noindex": Reason("Marked noindex", "These pages ask search engines not to show them."),
    "other_canonical": Reason("Copies of another page", "Each names another address as the one to show."),
    "senseless_canonical": _problem(
        "Wrong canonical links", "They name a missing or unrelated page as their original, so that was disregarded."
    ),
    "document": Reason("Documents", "PDF, Office and similar files are listed only on request."),
    "not_a_page": Reason("Not pages", "Images, styles, scripts and other files that are parts of pages."),
    "robots_txt": Reason("Closed by robots.txt", "The site asks search engines not to fetch these."),
    "closed_to_google": _problem("Closed to Google", "robots.txt lets other robots read these, but not Google's."),
    "acting_link": Reason("Links that do something", "They log out, delete or buy, so they were never opened."),
    "admin_area": Reason("Administration", "These were not opened, since the crawl was logged in."),
    "unknown_parameter": Reason(
        "Links that might do something", "They were not opened, since the crawl was logged in."
    ),
    "needs_login": Reason("Behind the login", "Search engines cannot see them."),
    "utility_page": Reason("Logins, baskets and forms", "Nobody looks for them in a search engine."),
    "other_view": Reason("Sorted or filtered views", "Each shows the same list as another page."),
    "view_of_a_view": Reason("Combinations of filters", "There are too many to open, and they show nothing new."),
    "paging": Reason("Further pages of lists", "They were read for their links only."),
    "not_included": Reason("Outside the chosen part", "The crawl was told to keep to another part of the site."),
    "only_the_start": Reason("The start page", "It lies outside the part of the site that was asked for."),
    "out_of_scope": Reason("Links that lead away", "They are on other sites."),
    "excluded": Reason("Excluded", "The crawl's settings say not to fetch these."),
    "nofollow_link": Reason("Links marked nofollow", "The site asks search engines not to follow any link to these."),
    "too_deep": Reason("Too many clicks away", "They lie past the depth that the crawl was given."),
    "max_pages": Reason("Not reached", "The crawl had fetched as many pages as it was allowed."),
    "trap": _problem("Endless links", "They lead on without end, as a calendar does, so the crawl stopped there."),
    # Addresses
    "duplicate": Reason("Repeats", "The same address came more than once, and is listed once."),
    "invalid_url": _problem("Not web addresses", "They cannot be opened in a browser, or they hold a password."),
    "missing_url": _problem("Rows with no address", "They have other values, but name no page."),
    "other_host": _problem("On another site", "A sitemap may list only the addresses of its own site."),
    "url_too_long": _problem("Addresses that are too long", "Search engines take at most 2,047 characters."),
    "url_too_short": _problem("Addresses that are too short", "The sitemap format needs at least 12 characters."),
    "too_many_cells": _problem("Rows with too many cells", "A comma or other separator in them lacks its quotes."),
    "heading": Reason("Headings", "A title above a table, or its header again, names no page."),
    "bare_word": _problem("Stray words", "Among full addresses, a lone word is an error message or a cut-off line."),
    "marked_deleted": Reason("Deleted pages", "Their rows say that they were deleted."),
    "error_status": Reason("Pages with errors", "The list says that they answer with an error, or not at all."),
    "not_indexable": Reason("Not for search engines", "The list says that they may not appear in search results."),
    # Values
    "invalid_deleted": _problem("Unclear whether deleted", "The column deleted says neither yes nor no."),
    "control_character": _problem("Invisible characters", "A title or description held one, which became a space."),
    "text_shortened": Reason("Shortened texts", "A video's title or description was longer than Google allows."),
    "invalid_lastmod": _problem("Unreadable dates", "These pages are listed with no date."),
    "implausible_lastmod": _problem("Impossible dates", "They lie in the future, or in 1970 or earlier."),
    "invalid_changefreq": _problem("Unknown change frequencies", "Only words such as daily or weekly are allowed."),
    "invalid_priority": _problem("Wrong priorities", "A priority is a number from 0 to 1."),
    "invalid_image": _problem("Unusable images", "Their addresses are not web addresses."),
    "too_many_images": Reason("Too many images", "Google reads at most 1,000 for one page."),
    "invalid_video": _problem(
        "Unusable videos", "They lack something that Google requires, or break one of its limits."
    ),
    "invalid_news": _problem("Unusable news details", "They lack something that Google News requires."),
    "news_older_than_two_days": Reason("No longer news", "Google News wants only the last two days' articles."),
    "invalid_hreflang": _problem("Unusable language links", "Their language code or address is wrong."),
    "extensions_too_large": _problem("Too much for one page", "Its images, videos and language links exceed 2.5 MB."),
    "unused_tag": Reason("Details that nobody reads", "Google does not know them, or no longer uses them."),
}

UNNAMED = frozenset(
    {"built_in_rule", "server_script", "owner_only", "htaccess", "own_file", "verification_file", "special_file"}
    | {"ignored", "not_kept", "nothing_kept_inside", "robots_txt", "excluded", "not_included"}
    | {"needs_login", "admin_area", "acting_link", "unknown_parameter"}
)
"""A report gets passed on and put on the web, so it counts what was held back and does not say where that is."""

EFFECTS = {
    "broken-link": "Visitors who follow these links meet an error page.",
    "missing": "Search engines may find these pages late, or not at all.",
    "orphan": "Visitors cannot get to these pages from the home page, and search engines rank such pages lower.",
    "sample-status": "The sitemap sends search engines to pages that are gone or failing.",
    "sample-redirect": "The sitemap names old addresses, which search engines will not show.",
    "sample-noindex": "The sitemap asks search engines to show pages that themselves ask not to be shown.",
    "sample-blocked": "The sitemap names pages that search engines are told not to fetch.",
    "sample-canonical": "These pages say that they are copies of another, so search engines will show that one.",
    "sample-shell": "Without a browser, there is no telling whether they are real pages.",
    "sample-acts": "A search engine that opens such an address sets off its action.",
    "sitemap-blocked": "Google does not see any page in this file.",
    "child-missing": "Search engines do not see any page in this file.",
    "loc-duplicate": "It does no harm, but the dates may disagree.",
    "lastmod-invalid": "Search engines cannot read these dates, and so cannot tell when the pages changed.",
    "lastmod-no-zone": "Search engines cannot tell which moment is meant.",
    "lastmod-future": "Search engines stop believing a sitemap whose dates cannot be true.",
    "lastmod-ancient": "Such a date usually stands in for one that is not known.",
    "loc-invalid": "Search engines pass over these entries.",
    "loc-unescaped": "Search engines may pass over these entries, or ask for another address than the one meant.",
    "loc-out-of-scope": "Search engines may disregard addresses that a sitemap is not entitled to list.",
    "namespace": "Search engines do not recognise what is written under that name.",
    "xml-malformed": "Search engines stop reading the file at the fault.",
    "html-page": "Search engines find a web page where they expect a list of addresses.",
    "robots-no-sitemap": "Search engines learn of the sitemap only if someone submits it to each.",
    "lastmod-identical": "Search engines stop believing dates that all move together.",
    "hreflang-no-return": "Visitors may be shown the version in another language.",
}
"""What a finding costs the site, where its title does not say."""


def reason_for(name: str) -> Reason:
    """A source of the user's own may count reasons that we do not know."""
    return REASONS.get(name) or Reason(name.replace("_", " ").capitalize(), "")
