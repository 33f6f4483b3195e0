"""A SOCKS5 proxy on loopback. Whatever name it is asked for, it connects to one port on loopback."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Socks(BaseRequestHandler):
    def handle(self):
        client = self.request
        client.recv(64)  # the ways in which the client can log in
        client.sendall(b"\x05\x00")
        request = client.recv(512)
        self.server.names.append(request[5:-2].decode())
        client.sendall(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(("127.0.0.1", self.server.target)) as site, suppress(OSError):
            while True:
                [ready, *_], _, _ = select.select([client, site], [], [])
                data = ready.recv(65536)
                if not data:
                    return
                (site if ready is client else client).sendall(data)


@contextmanager
def serve_socks(target_port):
    with ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.daemon_threads = True
        proxy.target, proxy.names = target_port, []
        proxy.url = f"socks5://127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
