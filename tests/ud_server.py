"""A local server with archives laid out as those of Universal Dependencies are."""

import threading
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

from rbmfeat import sample


@dataclass
class UdServer:
    root: Path
    cache: Path
    address: str = ""
    requests: list[str] = field(default_factory=list)
    failures: int = 0  # how many of the next requests get the status 503

    def archive(self, repository, revision):
        """Where to write an archive so that it is served."""
        folder = self.root / repository / "archive"
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{revision}.zip"


@contextmanager
def serving(folder):
    """Serves the sample as the treebank Toy-One, in its latest version and in 2.15."""
    served = UdServer(folder / "served", folder / "cache")
    for revision in "master", "r2.15":
        with zipfile.ZipFile(served.archive("UD_Toy-One", revision), "w") as archive:
            top = f"UD_Toy-One-{revision}"
            archive.writestr(
                f"{top}/README.md", "=== Machine-readable metadata ===\r\nLicense: CC BY-SA 4.0\r\n"
            )
            archive.writestr(f"{top}/not-to-release/old-train.conllu", "")
            for part in "train", "dev":
                archive.write(sample.path(f"{part}.conllu"), f"{top}/xx_one-ud-{part}.conllu")

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if served.failures:
                served.failures -= 1
                self.send_error(503)
            else:
                super().do_GET()

        def log_request(self, *_):
            served.requests.append(self.path)

        def log_error(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served.root)) as server:
        served.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield served
        finally:
            server.shutdown()
