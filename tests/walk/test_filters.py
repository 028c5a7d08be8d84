"""Our batch evaluation of rules against two oracles: igittigitt's `match`, and `git check-ignore`."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import igittigitt
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.runs import URL, from_tree, paths_in
from support.sitemaps import make_tree

from hugesitemap import FilterSpec, SitemapError
from hugesitemap.adapters.filesystem import walk_directory
from hugesitemap.domain.urls import path_spelled_as

FOLDERS = st.lists(st.sampled_from(["a", "b", "ab", "d.c"]), max_size=3)
FILES = st.sampled_from(["x", "x.c", "ab.c", "a.h", "b c", "bab", "#n", "!n"])
TREES = st.lists(st.builds(lambda folders, file: "/".join([*folders, file]), FOLDERS, FILES), min_size=8, max_size=40)
SEGMENTS = st.sampled_from(
    [
        "a",
        "b",
        "ab",
        "x",
        "*",
        "**",
        "*.c",
        "a*",
        "*b*",
        "*.c*",
        "*[ax].?*",
        "*\\ c*",
        "?",
        "[ab]",
        "[!a]*",
        "*.[ch]",
        "b\\ c",
        "\\#n",
        "\\!n",
        "a*.c",
        "*a*b*",
        "[[:lower:]]?",
        "[]x]",
    ]
)
PATTERNS = st.lists(
    st.builds(
        lambda start, segments, end: start + "/".join(segments) + end,
        st.sampled_from(["", "", "", "/", "!", "!", "!/"]),
        st.lists(SEGMENTS, min_size=1, max_size=3),
        st.sampled_from(["", "", "/"]),
    ),
    max_size=5,
)
NESTED = st.dictionaries(st.sampled_from(["", "a", "b", "a/b"]), PATTERNS, max_size=3)


@contextmanager
def tree_with_rules(paths, nested):
    with tempfile.TemporaryDirectory() as folder:
        root = make_tree(Path(folder, "www"), *paths, "a/b/")
        make_tree(root, "b/")
        for where, patterns in nested.items():
            (root / where / ".gitignore").write_text("\n".join(patterns))
        everything = {
            path.relative_to(root).as_posix() + "/" * path.is_dir()
            for path in root.rglob("*")
            if path.name != ".gitignore"
        }
        yield root, everything


def walked(root, **filters):
    entries = walk_directory(root=root, url_prefix=URL, filter_spec=FilterSpec(**filters), default_priority=0.5)
    return {path_spelled_as(entry.loc.removeprefix(URL)) for entry in entries} - {""}


def loaded(parser, root, patterns, nested):
    for pattern in patterns:
        parser.add_rule(pattern, root)
    for where in sorted(nested, key=len):
        parser.parse_rule_file(root / where / ".gitignore")
    return parser


def oracles_disagree(pattern):
    """igittigitt lets `**/**` match the folder that holds the rule, and `a/**/` match files. We follow git."""
    return pattern.strip("!/").replace("**", "").strip("/") == "" or pattern.endswith("/**/")


@given(TREES, PATTERNS, NESTED)
def test_ignoring_agrees_with_igittigitt(paths, patterns, nested):
    patterns = [each for each in patterns if not oracles_disagree(each)]
    nested = {where: [each for each in some if not oracles_disagree(each)] for where, some in nested.items()}
    with tree_with_rules(paths, nested) as (root, everything):
        parser = loaded(igittigitt.IgnoreParser(), root, patterns, nested)
        expected = {path for path in everything if not parser.match(root / path)}
        assert walked(root, patterns=patterns, nested_ignore_filename=".gitignore") == expected


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@given(TREES, PATTERNS, NESTED)
def test_ignoring_agrees_with_git(paths, patterns, nested):
    with tree_with_rules(paths, nested) as (root, everything):
        rule_file, repository = root.with_name("rules"), root.with_name("git")
        rule_file.write_text("\n".join(patterns))
        subprocess.run(["git", "init", "-q", "--bare", "--template=", repository], check=True)
        git = ["git", f"--git-dir={repository}", "--work-tree=.", "-c", f"core.excludesFile={rule_file.as_posix()}"]
        answer = subprocess.run(
            [*git, "check-ignore", "--no-index", "--stdin", "-z"],
            input="\0".join(path.rstrip("/") for path in everything),
            cwd=root,
            capture_output=True,
            text=True,
        )
        assert answer.returncode < 2, answer.stderr
        expected = {path for path in everything if path.rstrip("/") not in answer.stdout.split("\0")}
        assert walked(root, ignore_file=rule_file, nested_filename=".gitignore") == expected


@given(TREES, PATTERNS, NESTED)
def test_keeping_agrees_with_igittigitt(paths, patterns, nested):
    patterns = [each for each in patterns if not oracles_disagree(each)]
    nested = {where: [each for each in some if not oracles_disagree(each)] for where, some in nested.items()}
    with tree_with_rules(paths, nested) as (root, everything):
        parser = loaded(igittigitt.IncludeParser(), root, patterns, nested)
        listed = walked(root, keep_patterns=patterns, nested_keep_filename=".gitignore")
        files = {path for path in everything if not path.endswith("/") and parser.match(root / path)}
        assert {path for path in listed if not path.endswith("/")} == files
        folders = listed - files
        assert {
            folder for folder in everything if folder.endswith("/") and any(f.startswith(folder) for f in files)
        } <= folders
        assert all(parser.match(root / folder) for folder in folders)


SECRETS = [".git/config", ".env", "a~", "a.bak", "a.swp", "a.orig", "a.log", "a.pem", "a.key", "a.sql", "a.sql.gz"]


def test_built_in_rules_hold_until_undone(tmp_path):
    root = make_tree(tmp_path / "www", *SECRETS, "blog/wp-config.php", "lost+found/1", ".well-known/security.txt")
    result = from_tree(root, filters={"patterns": ["!.well-known/"]})
    assert paths_in(result) == ["", ".well-known/", ".well-known/security.txt", "blog/"]
    assert result.skipped == {"built_in_rule": 13}


def test_ignore_wins_over_keep_and_folders_need_a_kept_file(tmp_path):
    root = make_tree(tmp_path / "www", "images/a.png", "deep/er/a.html", "draft.html", "whole/", ".secret.html")
    result = from_tree(root, filters={"keep_patterns": ["*.html", "whole/"], "patterns": ["draft*"]})
    assert paths_in(result) == ["", "deep/", "deep/er/", "deep/er/a.html", "whole/"]


def test_a_keep_side_with_no_positive_rule_leaves_the_root(tmp_path):
    assert paths_in(from_tree(make_tree(tmp_path / "www", "a/b"), filters={"keep_patterns": ["!x"]})) == [""]


@pytest.mark.parametrize(
    "text", [b"\xef\xbb\xbfa\r\n\r\n# note\r\nb  \r\n", b"a\rb", b"[\n\\\n!\n/\n[z-a]\n\xff\na\nb"]
)
def test_rule_files_as_people_save_them(tmp_path, text):
    root = make_tree(tmp_path / "www", "a", "b", "c")
    (root / "rules.txt").write_bytes(text)
    assert paths_in(from_tree(root, filters={"ignore_file": root / "rules.txt"})) == ["", "c"]


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "ignore_file"), ("a".encode("utf-16"), "UTF-16"), (b"a" * 5000, "over 4096")]
)
def test_a_bad_rule_file_is_refused(tmp_path, text, cause):
    if text:
        (tmp_path / "rules").write_bytes(text)
    with pytest.raises(SitemapError, match=cause):
        from_tree(make_tree(tmp_path / "www", "a"), filters={"ignore_file": tmp_path / "rules"})


@pytest.mark.skipif(sys.platform != "linux", reason="needs names of any bytes")
def test_rules_match_names_that_are_not_utf_8(tmp_path):
    root = make_tree(tmp_path / "www", os.fsdecode(b"caf\xe9"), "line\nbreak.tmp", "a", "b", "c")
    (tmp_path / "rules").write_bytes(b"caf\xe9\n*.tmp")
    assert paths_in(from_tree(root, filters={"ignore_file": tmp_path / "rules"})) == ["", "a", "b", "c"]


def test_many_stars_take_no_time(tmp_path):
    root = make_tree(tmp_path / "www", "a" * 100, "a" * 100 + "b")
    assert paths_in(from_tree(root, filters={"patterns": ["*a" * 20 + "*[b]"]})) == ["", "a" * 100]
