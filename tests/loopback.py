"""A network camera on this machine: Motion JPEG over HTTP."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2


@contextmanager
def network_camera(clips, fps):
    """Yield its URL. Each connection gets the next of `clips`, and is closed after it."""
    remaining = iter(clips)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(
                b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=cut\r\n\r\n"
            )
            start = time.monotonic()
            with suppress(ConnectionError):
                for number, frame in enumerate(next(remaining, ())):
                    time.sleep(max(start + number / fps - time.monotonic(), 0))
                    jpeg = cv2.imencode(".jpg", frame)[1].tobytes()
                    head = b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                    self.wfile.write(head + jpeg + b"\r\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://user:secret@127.0.0.1:{server.server_port}/live"
        server.shutdown()


@contextmanager
def web_server(files, share=1.0, stall_s=0):
    """Yield its URL. It states each file's whole length, sends `share` of it, and waits before it closes."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = files[self.path[1:]]
            with suppress(ConnectionError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n" % len(content))
                self.wfile.write(content[: int(share * len(content))])
                time.sleep(stall_s)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://user:secret@127.0.0.1:{server.server_port}/"
        server.shutdown()
