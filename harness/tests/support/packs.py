"""Git packs made by hand, and a loopback server that sends them at a chosen pace."""
import hashlib
import struct
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT, TREE, BLOB, DELTA = 1, 2, 3, 7


def packet(data):
    return b"%04x" % (len(data) + 4) + data


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def object_id(kind, data):
    return hashlib.sha1(b"%s %d\0" % (kind, len(data)) + data).digest()


def entry(kind, data, base=b"", level=-1):
    size = len(data)
    return (bytes([128 | kind << 4 | size & 15]) + varint(size >> 4) + base +
            zlib.compress(data, level))


def entries_that_explode(mebibytes):
    """A blob of 64 KiB, and a delta that copies it many times."""
    blob = bytes(65536)
    delta = varint(len(blob)) + varint(mebibytes << 20) + b"\x80" * (mebibytes << 4)
    return [entry(BLOB, blob), entry(DELTA, delta, object_id(b"blob", blob))]


def pack(count, entries):
    """Yields it in pieces, so that a large one is never in memory."""
    header = b"PACK" + struct.pack(">II", 2, count)
    checksum = hashlib.sha1(header)
    yield header
    for each in entries:
        checksum.update(each)
        yield each
    yield checksum.digest()


def commit_of(tree, message=b""):
    person = b"Author <author@example.org> 0 +0000"
    return b"tree %s\nauthor %s\ncommitter %s\n\n%s" % (
        tree.hex().encode(), person, person, message)


class PackHandler(BaseHTTPRequestHandler):
    """Answers in chunks: libgit2 1.9 takes a body that ends only with its connection as empty."""
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def begin(self, kind):
        self.send_response(200)
        self.send_header("Content-Type", f"application/x-git-upload-pack-{kind}")
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()

    def send(self, data, is_last=False):
        self.wfile.write(b"%x\r\n%s\r\n%s" % (len(data), data, b"0\r\n\r\n" * is_last))

    def do_GET(self):
        self.begin("advertisement")
        head = self.server.head.encode() + b" HEAD\0side-band-64k ofs-delta\n"
        self.send(packet(b"# service=git-upload-pack\n") + b"0000" + packet(head) + b"0000", True)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        pauses, count, entries = self.server.repositories[self.path.split("/")[1]]
        self.begin("result")
        try:
            self.send(packet(b"NAK\n"))
            for seconds in pauses:
                time.sleep(seconds)
                self.send(packet(b"\2Counting objects\n"))
            own = self.server.entries
            for piece in pack(len(own) + count, (e for part in (own, entries) for e in part)):
                for at in range(0, len(piece), 65000):
                    self.send(packet(b"\1" + piece[at:at + 65000]))
            self.send(b"0000", True)
        except ConnectionError:
            pass  # The client has met its limit.


class PackServer(ThreadingHTTPServer):
    """Every repository has the same commit, of one empty file."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), PackHandler)
        tree = b"100644 README\0" + object_id(b"blob", b"")
        commit = commit_of(object_id(b"tree", tree))
        self.head = object_id(b"commit", commit).hex()
        self.entries = [entry(COMMIT, commit), entry(TREE, tree), entry(BLOB, b"")]
        self.repositories = {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def offer(self, name, pauses=(), count=0, entries=()):
        """Returns the URL. A line of progress follows each pause, and the entries pad the pack."""
        self.repositories[name] = pauses, count, entries
        return f"http://127.0.0.1:{self.server_port}/{name}"
