"""A stand-in for GitHub on a loopback port: the REST API, its rate limits, and git over HTTP.

    hub = self.enterContext(GitHub())
    course = hub.create("school/course")
    course.commit("task01", {"a.cl": "starter"})
    course.open_pull("student", "task01", course.commit(None, {"a.cl": "answer"}, "task01"))
    subprocess.run([clgrade, "batch", course.url, ...], env=hub.environment(hub.token()))
"""
import base64
import mmap
import os
import re
import ssl
import struct
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from json import dumps, loads
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

from .github_api import ROUTES, Refusal, found
from .github_repository import Repository

ACTIONS_BOT = "github-actions[bot]"
ALL_PERMISSIONS = ("contents", "pull-requests", "statuses")
SECONDARY_LIMIT = "You have exceeded a secondary rate limit."


class GitHub:
    def __init__(self, tls=None):
        self.temporary = tempfile.TemporaryDirectory(prefix="clgrade-github-")
        self.folder = Path(self.temporary.name)
        with open(self.folder / "clock", "w+b") as clock:
            clock.truncate(8)
            self.skipped = mmap.mmap(clock.fileno(), 8)
        self.new_id = count(5_000_000_001).__next__  # Past 32 bits, as GitHub's are.
        self.repositories, self.renamed, self.users, self.tokens = {}, {}, {}, {}
        self.calls = []  # Every API request.
        self.over_limit = []  # Those that broke a rate limit.
        self.git_passwords, self.throttles_anonymous_fetches = [], False
        self.interceptors = []
        self.lock = threading.RLock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.hub = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        # Mbed TLS 2, under Debian's libgit2, matches a certificate to names but not to addresses.
        origin = "https://localhost" if tls else "http://127.0.0.1"
        self.url = f"{origin}:{self.server.server_port}"
        self.api_url = f"{self.url}/api/v3"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
        self.temporary.cleanup()

    def now(self):
        return time.time() + struct.unpack("q", self.skipped)[0] / 1e9

    def skip(self, seconds):
        self.skipped[:] = struct.pack("q", struct.unpack("q", self.skipped)[0] + int(seconds * 1e9))

    def timestamp(self):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.now()))

    def create(self, name, private=False):
        self.repositories[name] = Repository(self, name, private)
        return self.repositories[name]

    def user(self, login):
        kind = "Bot" if login.endswith("[bot]") else "User"
        return self.users.setdefault(login, {"login": login, "id": self.new_id(), "type": kind})

    def token(self, login=ACTIONS_BOT, writes=ALL_PERMISSIONS):
        token = f"ghs_secret{self.new_id()}"
        self.tokens[token] = SimpleNamespace(user=self.user(login), writes=writes)
        return token

    def environment(self, token=None, fast_clock=False):
        """For a clgrade that talks only to this server. With fast_clock its waits take no time."""
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder),
                       "GITHUB_API_URL": self.api_url, "GITHUB_SERVER_URL": self.url,
                       "GITHUB_TOKEN": token or "", "XDG_CACHE_HOME": str(self.folder / "cache")}
        if fast_clock:
            library = Path(os.environ["CLGRADE"]).parent / "bin-test/fast_clock.so"
            environment.update(LD_PRELOAD=str(library), FAST_CLOCK=str(self.folder / "clock"),
                               ASAN_OPTIONS="verify_asan_link_order=0",
                               UBSAN_OPTIONS="halt_on_error=1")
        return environment

    def intercept(self, method, pattern, action, times=1):
        """Answers the next matching requests with action(call, serve); serve() acts as usual."""
        self.interceptors.append(
            SimpleNamespace(method=method, pattern=pattern, action=action, left=times))

    def fail(self, method, pattern, status, message="Server Error", headers=None, times=1,
             after_effect=False):
        """A status of None closes the connection without an answer."""
        def action(call, serve):
            if after_effect:
                serve()
            raise Refusal(status, message, headers)
        self.intercept(method, pattern, action, times)

    def writes(self):
        return [call for call in self.calls if call.method != "GET"]

    def enforce_limits(self, call):
        hourly = 60 if not call.user else 1000 if call.user["type"] == "Bot" else 5000
        reset = self.calls[0].time + ((call.time - self.calls[0].time) // 3600 + 1) * 3600
        hour = [each for each in self.calls
                if each.time > call.time - 3600 and each.user is call.user]
        used = sum(each.time >= reset - 3600 for each in hour)
        call.reply_headers.update({"x-ratelimit-remaining": max(hourly - used, 0),
                                   "x-ratelimit-reset": int(reset) + 1})
        minute = [each.method != "GET" for each in hour if each.time > call.time - 60]
        too_many_writes = call.method != "GET" and (
            sum(minute) > 80 or sum(each.method != "GET" for each in hour) > 500)
        if used > hourly or too_many_writes or len(minute) + 4 * sum(minute) > 900:
            self.over_limit.append(call)
            raise Refusal(403, "API rate limit exceeded" if used > hourly else SECONDARY_LIMIT)

    def answer(self, call):
        self.calls.append(call)
        if call.token and call.token not in self.tokens:
            raise Refusal(401, "Bad credentials")
        if not call.headers["User-Agent"]:
            raise Refusal(403, "Please make sure your request has a User-Agent header")
        self.enforce_limits(call)
        for each in self.interceptors:
            if each.left and each.method == call.method and re.search(each.pattern, call.path):
                each.left -= 1
                return each.action(call, lambda: self.serve(call))
        return self.serve(call)

    def serve(self, call):
        if call.path == "/user":
            if not call.user or call.user["type"] == "Bot":
                raise Refusal(403 if call.user else 401, "Resource not accessible by integration")
            return call.user
        name, number, rest = found(
            re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)", call.path)).groups()
        call.repository = found(next(
            (each for each in self.repositories.values() if (call.user or not each.private)
             and (each.name == self.renamed.get(name, name) or str(each.id) == number)), None))
        by_id = f"{self.api_url}/repositories/{call.repository.id}{rest}"
        if name in self.renamed:
            raise Refusal(301 if call.method == "GET" else 307, "Moved Permanently",
                          {"Location": f"{by_id}?{urlencode(call.query)}"})
        for method, pattern, function, needs, key in ROUTES:
            if method == call.method and (match := pattern.fullmatch(rest)):
                if needs and not (call.user and needs in self.tokens[call.token].writes):
                    raise Refusal(403, "Resource not accessible by integration")
                value = function(call, *match.groups())
                return one_page(call, by_id, value, key) if isinstance(value, list) else value
        raise Refusal(404, "Not Found")


def one_page(call, url, items, key):
    size, page = min(int(call.query.get("per_page", 30)), 100), int(call.query.get("page", 1))
    last = -(-len(items) // size)
    links = {**({"prev": page - 1} if page > 1 else {}),
             **({"next": page + 1, "last": last} if page < last else {})}
    if links:
        call.reply_headers["Link"] = ", ".join(
            f'<{url}?{urlencode({**call.query, "page": number})}>; rel="{relation}"'
            for relation, number in links.items())
    shown = items[(page - 1) * size:page * size]
    return {"total_count": len(items), key: shown} if key else shown


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        try:
            super().handle()
        except (ConnectionError, ssl.SSLError):
            pass  # A test has killed the client, or it distrusts our certificate.

    def date_time_string(self, timestamp=None):
        return super().date_time_string(self.server.hub.now())

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def reply(self, status, headers, body):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def serve_api(self, hub, url, body):
        token = (self.headers["Authorization"] or "").removeprefix("Bearer ")
        call = SimpleNamespace(
            hub=hub, time=hub.now(), method=self.command, path=url.path.removeprefix("/api/v3"),
            query=dict(parse_qsl(url.query)), json=loads(body) if body else None, token=token,
            headers=self.headers, user=hub.tokens[token].user if token in hub.tokens else None,
            reply_headers={"Content-Type": "application/json; charset=utf-8"})
        try:
            value = hub.answer(call)
            call.status = {"POST": 201, "DELETE": 204}.get(call.method, 200)
        except Refusal as refusal:
            value, call.status = refusal.json, refusal.status
            call.reply_headers.update(refusal.headers)
        if call.status is None:
            self.close_connection = True
        else:
            self.reply(call.status, call.reply_headers,
                       b"" if value is None else dumps(value).encode())

    def serve_git(self, hub, url, body):
        match = re.fullmatch(r"/([^/]+/[^/]+?)(?:\.git)?(/info/refs|/git-upload-pack)", url.path)
        repository = hub.repositories.get(match[1]) if match else None
        credentials = base64.b64decode((self.headers["Authorization"] or " ").split(" ")[1])
        if password := credentials.decode().partition(":")[2]:
            hub.git_passwords.append(password)
        if password or not repository or repository.private:
            if password not in hub.tokens:
                return self.reply(401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b"")
        elif hub.throttles_anonymous_fetches:
            return self.reply(429, {}, b"Too many requests.")
        if match and match[1] in hub.renamed:
            moved = f"{hub.url}/{hub.renamed[match[1]]}{match[2]}?{url.query}"
            return self.reply(301, {"Location": moved}, b"Moved.")
        if not repository:
            return self.reply(404, {}, b"Repository not found.")
        output = subprocess.run(["git", "http-backend"], input=body, capture_output=True, env={
            "PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": str(repository.folder),
            "GIT_HTTP_EXPORT_ALL": "1", "PATH_INFO": match[2], "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command, "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or ""}).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self.reply(int(headers.pop("Status", "200")[:3]), headers, content)

    def do_GET(self):
        hub, url, body = self.server.hub, urlsplit(self.path), self.read_body()
        if url.path.startswith("/api/v3/"):
            with hub.lock:
                self.serve_api(hub, url, body)
        else:
            self.serve_git(hub, url, body)

    do_POST = do_PATCH = do_PUT = do_DELETE = do_GET
