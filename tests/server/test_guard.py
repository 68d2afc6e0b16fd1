import os

import pytest
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from morphoscope.locations import SHELL
from morphoscope.server.admission import without_server_files
from morphoscope.server.guard import answers_to

NAMES = ["Lab.test", "*.school.test", "::1"]


@pytest.mark.parametrize("host", ["lab.test", "LAB.test.:8080", "a.b.school.test:1", "[::1]:8501", "[::1]"])
def test_a_public_name_is_answered_at_any_port(host):
    assert answers_to(host, NAMES) and answers_to(host, ["*"])


@pytest.mark.parametrize(
    "host", ["other.test", "a.lab.test", "lab.test.other.test", "school.test", "myschool.test"]
)
def test_a_similar_name_is_not(host):
    assert not answers_to(host, NAMES)


@pytest.mark.parametrize(
    "host", ["", "me@lab.test", "lab.test/a", "lab.test:a", "other.test#.school.test", "[::1"]
)
def test_what_is_no_name_is_not_even_any_name(host):
    assert not answers_to(host, ["*"])


def sent(**fields):
    return without_server_files({"type": "websocket.send", "bytes": ForwardMsg(**fields).SerializeToString()})


def test_the_script_s_path_is_hidden_and_the_rest_of_its_message_kept():
    message = sent(new_session={"main_script_path": str(SHELL), "page_script_hash": "page"})
    assert os.fsencode(SHELL.parent) not in message["bytes"]
    assert ForwardMsg.FromString(message["bytes"]).new_session.page_script_hash == "page"
    assert sent(git_info_changed={"module": "morphoscope/shell.py", "untracked_files": ["notes.txt"]}) is None
