"""Python reports each use of a socket to an audit hook. Native libraries' own are not seen."""

import json
import subprocess
import sys

from tests.support.command import ROOT
from tests.support.embedding import install_test_embedding, install_test_sface

WATCHED = """
import json, socket, sys
events = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and events.append(event))
from rgbd_app.cli.main import main
statuses = [main(words) for words in json.loads(sys.argv[1])]
during_the_job = list(events)
socket.socket().close()
print(json.dumps([statuses, during_the_job, events]))
"""


def test_the_main_job_makes_no_socket(portraits, probes, embedding_file, sface_file, tmp_path):
    install_test_sface(sface_file)
    install_test_embedding(embedding_file)
    job = [
        ["enroll", portraits],
        ["identify", probes],
        ["identify", probes, "--model", "deep"],
        ["record", probes, "--out", tmp_path / "recording"],
        ["people", "export", tmp_path / "export"],
        ["people", "delete", "Ada", "--yes"],
        ["people", "import", tmp_path / "export"],
    ]
    command = [sys.executable, "-c", WATCHED, json.dumps(job, default=str)]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    statuses, during_the_job, in_all = json.loads(output.splitlines()[-1])
    assert (statuses, during_the_job) == ([0] * len(job), [])
    assert in_all == ["socket.__new__"]  # the hook does see one
