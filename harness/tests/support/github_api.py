"""The REST endpoints of the GitHub stand-in, with the refusals that GitHub documents."""
import base64
import re

ROUTES = []
MAX_BODY = 65536


class Refusal(Exception):
    def __init__(self, status, message, headers=None, errors=None):
        self.status, self.headers = status, headers or {}
        self.json = {"message": message, **({"errors": errors} if errors else {})}


def route(method, pattern, needs=None, key=None):
    """needs is the write permission required; key wraps each page of a list in an object."""
    def register(function):
        ROUTES.append((method, re.compile(pattern), function, needs, key))
        return function
    return register


def found(item):
    if item is None:
        raise Refusal(404, "Not Found")
    return item


def pull_of(call, number):
    return found(call.repository.pulls.get(int(number)))


def on_pull(items, number):
    return [item for item in items if item["number"] == int(number)]


def checked_body(item):
    if not item.get("body") or len(item["body"]) > MAX_BODY:
        raise Refusal(422, "Validation Failed", errors=[
            {"field": "body", "message": f"Body is too long (maximum is {MAX_BODY} characters)"}])
    return item["body"]


def add_comment(hub, comments, user, body, **fields):
    comments.append({"id": hub.new_id(), "user": user, "body": body,
                     "updated_at": hub.timestamp(), **fields})
    return comments[-1]


def add_issue_comment(repository, number, user, body):
    hub = repository.hub
    return add_comment(hub, repository.issue_comments, user, body, number=number,
                       issue_url=f"{hub.api_url}/repos/{repository.name}/issues/{number}")


def change_comment(call, comments, comment_id):
    comment = found(next((each for each in comments if each["id"] == int(comment_id)), None))
    if call.method == "DELETE":
        comments.remove(comment)
        return None
    comment.update(body=checked_body(call.json), updated_at=call.hub.timestamp())
    return comment


@route("GET", "")
def get_repository(call):
    return call.repository.as_json()


@route("GET", "/contents/(.+)")
def get_contents(call, path):
    if not call.repository.git("ls-tree", call.query["ref"], path):
        raise Refusal(404, "Not Found")
    text = call.repository.git("show", f"{call.query['ref']}:{path}")
    return {"type": "file", "encoding": "base64",
            "content": base64.encodebytes(text.encode()).decode()}


@route("GET", "/pulls")
def list_pulls(call):
    state = call.query.get("state", "open")
    pulls = [pull for pull in call.repository.pulls.values() if state in ("all", pull["state"])
             and call.query.get("base") in (None, pull["base"]["ref"])]
    return pulls if call.query.get("direction") == "asc" else pulls[::-1]


@route("GET", r"/pulls/(\d+)")
def get_pull(call, number):
    return {**pull_of(call, number),
            "review_comments": len(on_pull(call.repository.review_comments, number))}


@route("GET", r"/pulls/(\d+)/files")
def list_files(call, number):
    pull = pull_of(call, number)
    return call.repository.changed_files(pull["base"]["ref"], pull["head"]["sha"])[:3000]


@route("GET", r"/pulls/(\d+)/reviews")
def list_reviews(call, number):
    return on_pull(call.repository.reviews, pull_of(call, number)["number"])


def lines_in_diff(files, path):
    patch = next((file.get("patch", "") for file in files if file["filename"] == path), "")
    line = 0
    for text in patch.split("\n"):
        if text.startswith("@@"):
            line = int(re.search(r"\+(\d+)", text)[1])
        elif text[:1] in (" ", "+"):
            yield line
            line += 1


@route("POST", r"/pulls/(\d+)/reviews", needs="pull-requests")
def create_review(call, number):
    pull, repository = pull_of(call, number), call.repository
    if call.json.get("event") != "COMMENT":
        raise Refusal(422, "Unprocessable Entity", errors=["This event is not permitted"])
    commit = call.json.get("commit_id", pull["head"]["sha"])
    files = repository.changed_files(pull["base"]["ref"], commit)
    comments = call.json.get("comments", [])
    for comment in comments:
        checked_body(comment)
        if comment["side"] != "RIGHT" or comment["line"] not in lines_in_diff(
                files, comment["path"]):
            raise Refusal(422, "Unprocessable Entity", errors=["Line could not be resolved"])
        if "start_line" in comment and not (
                comment["start_line"] < comment["line"] and comment["start_side"] == "RIGHT"
                and set(range(comment["start_line"], comment["line"]))
                <= set(lines_in_diff(files, comment["path"]))):
            raise Refusal(422, "Unprocessable Entity",
                          errors=["start_line must be part of the same hunk as the line"])
    place = {"number": pull["number"], "commit_id": commit}
    review = add_comment(call.hub, repository.reviews, call.user, checked_body(call.json), **place)
    for comment in comments:
        add_comment(call.hub, repository.review_comments, call.user, **comment, **place)
    return review


@route("GET", r"/pulls/(\d+)/comments")
def list_review_comments(call, number):
    return on_pull(call.repository.review_comments, pull_of(call, number)["number"])


@route("PATCH", r"/pulls/comments/(\d+)", needs="pull-requests")
@route("DELETE", r"/pulls/comments/(\d+)", needs="pull-requests")
def change_review_comment(call, comment_id):
    return change_comment(call, call.repository.review_comments, comment_id)


@route("GET", "/issues/comments")
def list_all_issue_comments(call):
    return [comment for comment in call.repository.issue_comments
            if comment["updated_at"] >= call.query.get("since", "")]


@route("GET", r"/issues/(\d+)/comments")
def list_issue_comments(call, number):
    return on_pull(call.repository.issue_comments, pull_of(call, number)["number"])


@route("POST", r"/issues/(\d+)/comments", needs="pull-requests")
def create_issue_comment(call, number):
    if pull_of(call, number)["locked"]:
        raise Refusal(403, "Unable to create comment because issue is locked.")
    return add_issue_comment(call.repository, int(number), call.user, checked_body(call.json))


@route("PATCH", r"/issues/comments/(\d+)", needs="pull-requests")
@route("DELETE", r"/issues/comments/(\d+)", needs="pull-requests")
def change_issue_comment(call, comment_id):
    return change_comment(call, call.repository.issue_comments, comment_id)


@route("GET", r"/commits/(\w+)/comments")
def list_commit_comments(call, commit):
    return [each for each in call.repository.commit_comments if each["commit_id"] == commit]


@route("POST", r"/commits/(\w+)/comments", needs="contents")
def create_commit_comment(call, commit):
    return add_comment(call.hub, call.repository.commit_comments, call.user,
                       checked_body(call.json), commit_id=commit)


@route("PATCH", r"/comments/(\d+)", needs="contents")
@route("DELETE", r"/comments/(\d+)", needs="contents")
def change_commit_comment(call, comment_id):
    return change_comment(call, call.repository.commit_comments, comment_id)


@route("GET", r"/commits/(\w+)/statuses")
def list_statuses(call, commit):
    return call.repository.statuses.get(commit, [])


@route("POST", r"/statuses/(\w+)", needs="statuses")
def create_status(call, commit):
    if (call.json["state"] not in ("error", "failure", "pending", "success")
            or len(call.json.get("description", "")) > 140):
        raise Refusal(422, "Validation Failed")
    status = {"id": call.hub.new_id(), "creator": call.user, **call.json}
    call.repository.statuses.setdefault(commit, []).insert(0, status)
    return status


@route("GET", r"/commits/(\w+)/check-suites", key="check_suites")
def list_check_suites(call, commit):
    return call.repository.check_suites.get(commit, [])


@route("GET", "/actions/runs", key="workflow_runs")
def list_runs(call):
    return [run for commit, runs in call.repository.check_suites.items() for run in runs
            if call.query.get("head_sha", commit) == commit]
