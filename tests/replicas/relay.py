"""Stands between the program and PostgreSQL, as a proxy does."""

import select
import socket
import threading
from contextlib import contextmanager, suppress

from harness.process import HOST

READY_FOR_QUERY = b"Z\0\0\0\5"


def _pass_on(client, port, tls, change_request):
    with suppress(OSError), client, socket.create_connection((HOST, port)) as server:
        if tls:
            client.recv(8)  # The request for TLS.
            client.sendall(b"S")
            client = tls.wrap_socket(client, server_side=True)
        answer = b""
        with client:
            while True:
                readable = select.select([client, server], [], [])[0][0]
                if not (received := readable.recv(1 << 16)):
                    return
                if readable is client:
                    server.sendall(change_request(received))
                    continue
                # A whole answer goes in one write, and so in TLS records of the largest size.
                answer += received
                if answer.startswith(b"R") or answer[-6:-1] == READY_FOR_QUERY:
                    client.sendall(answer)
                    answer = b""


@contextmanager
def relay(port, tls=None, change_request=lambda received: received):
    """Yields its own port."""

    def accept(listener):
        with suppress(OSError):
            while True:
                arguments = (listener.accept()[0], port, tls, change_request)
                threading.Thread(target=_pass_on, args=arguments, daemon=True).start()

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)
