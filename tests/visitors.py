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
        self.sent = {}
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
        self.page = page
        self._run_script(BackMsg(rerun_script={"page_name": page}))
        assert self.token, f"/{page} has no stage"
        return self.connect(link)

    def connect(self, link):
        self.stage = self._socket("/stage/socket")
        self.stage.send(self.token)
        return self.send(link=link)

    def _run_script(self, request):
        self.stream.send(request.SerializeToString())
        self.token, self.uploaders = None, {}
        while not (message := ForwardMsg.FromString(data := self.stream.recv(PATIENCE))).HasField(
            "script_finished"
        ):
            self.heard += data
            element = message.delta.new_element
            if message.HasField("new_session"):
                self.session = message.new_session.initialize.session_id
            elif element.HasField("bidi_component"):
                self.token = json.loads(element.bidi_component.json)["token"]
            elif element.HasField("file_uploader"):
                self.uploaders[element.file_uploader.id.partition("-upload-")[2]] = element.file_uploader.id

    def ask(self, *events, link=None, moving=False):
        self.stage.send(json.dumps({"events": events, "link": link, "moving": moving}))

    def send(self, *events, link=None, moving=False):
        self.ask(*events, link=link, moving=moving)
        while isinstance(data := self.stage.recv(PATIENCE), str):
            self.progress = [*self.progress[-20:], json.loads(data)]
        self.frame = json.loads(data[4 : 4 + int.from_bytes(data[:4], "little")])
        return self

    @property
    def panels(self):
        return [panel.get("cover") or panel for row in self.frame["rows"] for panel in row["panels"]]

    def put(self, name, data, file_id=None):
        return self._on_file("PUT", file_id or token_hex(8), files={"file": (name, data)})

    def _on_file(self, method, file_id, **options):
        address = f"{self.address}/_stcore/upload_file/{self.session}/{file_id}"
        headers = {"X-Xsrftoken": self.http.cookies["_streamlit_xsrf"]}
        return self.http.request(method, address, headers=headers, timeout=PATIENCE, **options)

    def upload(self, slot, *files):
        """Files are (name, bytes). They replace the slot's last ones, as in a browser, and the next frame reads them."""
        for file_id in self.sent.pop(slot, ()):
            self._on_file("DELETE", file_id).raise_for_status()
        request = BackMsg(rerun_script={"page_name": self.page})
        widget = request.rerun_script.widget_states.widgets.add(id=self.uploaders[slot])
        for name, data in files:
            file = widget.file_uploader_state_value.uploaded_file_info.add(name=name, file_id=token_hex(8))
            self.put(name, data, file.file_id).raise_for_status()
            self.sent.setdefault(slot, []).append(file.file_id)
        self._run_script(request)
        return self
