"""An HTTPS proxy on loopback, such as a hospital would put in front of `workup serve`."""

import shutil
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

PREFIX = "/risk"


def certificate(folder):
    """For localhost, signed by itself: the paths of the certificate and of its key."""
    if not shutil.which("openssl"):
        pytest.skip("there is no openssl on PATH")
    paths = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    files = ["-out", paths[0], "-keyout", paths[1]]
    subprocess.run([*request.split(), *names, *files], check=True, capture_output=True)
    return paths


@contextmanager
def proxied(address, keys, keeps_host):
    """The HTTPS address that leads to `address`. Some proxies pass the Host on, and some do not."""
    behind = urlsplit(address).netloc

    class Forwarding(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{PREFIX}/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {**self.headers, "X-Forwarded-Proto": "https"}
            headers |= {} if keeps_host else {"Host": behind}
            with closing(HTTPConnection(behind)) as connection:
                connection.request(self.command, self.path.removeprefix(PREFIX), body, headers)
                reply = connection.getresponse()
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                return self.wfile.write(reply.read())

        do_GET = do_POST = forward

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*keys)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarding) as server:
        server.socket = context.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"https://localhost:{server.server_port}{PREFIX}/"
        finally:
            server.shutdown()
