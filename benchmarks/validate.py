"""The validate row: the output of the walk, beside `xmllint --schema`."""

import json
import os
import subprocess

from harness import OURS, Bench, Row, emptied, measure, official_schema, url_fingerprint
from walk import ours_command, standard_tree


def rows(bench: Bench):
    if not bench.wants("validate"):
        return
    schema = official_schema()
    output = emptied(bench.folder / "validated")
    state = {**os.environ, "XDG_STATE_HOME": str(bench.folder / "state")}
    measure(ours_command(standard_tree(bench), output), env=state)
    ours = [OURS, "validate", output / "sitemap.xml"]
    checked = json.loads(subprocess.check_output([*ours, "--format", "json"]))["url_count"]
    if checked != url_fingerprint(output)[0]:
        raise SystemExit(f"validate read {checked} URLs, which is not what {output} lists")
    shards = sorted(output.glob("sitemap?*.xml")) or [output / "sitemap.xml"]
    peer = ["xmllint", "--noout", "--schema", schema, *shards]
    yield Row("validate", bench.time_ours(ours), "xmllint --schema", bench.time_peer(peer), 1, f"{checked:,} URLs")
