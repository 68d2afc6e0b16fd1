"""A visitor without a browser: a real Streamlit session, and the stage's protocol. The load benchmark uses it too."""

import json
from contextlib import ExitStack
from secrets import token_hex

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

PATIENCE = 120  # seconds


class LightVisitor(ExitStack):
    def __init__(self, address):
        super().__init__()
        self.address, self.stage, self.heard, self.progress = address, None, b"", []
        self.sizes = {}  # of its panels
        self.ticket = {"workspace": token_hex(), "visit": token_hex()}
        self.http = self.enter_context(requests.Session())
        self.http.trust_env = False
        self.http.get(f"{address}/_stcore/health", timeout=PATIENCE).raise_for_status()
        self.stream = self._socket("/_stcore/stream")

    def _socket(self, path):
        address = self.address.replace("http", "ws", 1) + path
        options = {"max_size": None, "compression": None, "ping_interval": None, "open_timeout": PATIENCE}
        return self.enter_context(connect(address, proxy=None, **options))

    def open(self, page, link="v=1"):
        """As through the menu: the session stays, and the last page's stage closes."""
        if self.stage:
            self.stage.close()
        self.ticket |= {"page": page, "visit": token_hex()}
        self._run_script(BackMsg(rerun_script={"page_name": page}))
        return self.connect(link)

    def connect(self, link):
        self.stage = self._socket("/stage/socket")
        self.stage.send(json.dumps(self.ticket))
        return self.send(link=link)

    def _run_script(self, request):
        self.stream.send(request.SerializeToString())
        while not (message := ForwardMsg.FromString(data := self.stream.recv(PATIENCE))).HasField(
            "script_finished"
        ):
            self.heard += data
            if message.HasField("new_session"):
                self.session = message.new_session.initialize.session_id

    def ask(self, *events, link=None, moving=False):
        self.stage.send(json.dumps({"events": events, "link": link, "moving": moving, "sizes": self.sizes}))

    def send(self, *events, link=None, moving=False):
        self.ask(*events, link=link, moving=moving)
        while isinstance(data := self.stage.recv(PATIENCE), str):
            self.progress = [*self.progress[-20:], json.loads(data)]
        self.frame = json.loads(data[4 : 4 + int.from_bytes(data[:4], "little")])
        return self

    @property
    def panels(self):
        return [panel for row in self.frame["rows"] for panel in row["panels"]]

    def ahead(self, key, line="", part=0):
        asked = self.ticket | {"key": key, "line": line, "part": part}
        return self.http.post(f"{self.address}/stage/ahead", json=asked, timeout=PATIENCE)

    def put(self, slot, *files, asking=False):
        """Files are (name, bytes)."""
        listed = [(name, len(data)) for name, data in files]
        manifest = json.dumps(self.ticket | {"slot": slot, "files": listed}).encode()
        body = [len(manifest).to_bytes(4, "little"), manifest, *(data for _, data in files if not asking)]
        return self.http.put(
            f"{self.address}/stage/files" + "?ask" * asking, b"".join(body), timeout=PATIENCE
        )

    def upload(self, slot, *files):
        """The next frame reads them."""
        self.put(slot, *files).raise_for_status()
        return self
