from depot.main import create_app

now = [0]
app = create_app("state", lambda: now[0])


def person(user, method, path, **body):
    return app.call(method, path, body, {"X-User": user})


def job(token, method, path, **body):
    return app.call(method, path, body, {"Authorization": f"Bearer {token['secret']}"})


person("ann", "POST", "/projects", name="core")

person("eve", "POST", "/projects", name="toy")
owner = person("ann", "POST", "/tokens", scope=["core:publish", "core:yank"]).body
job(owner, "PUT", "/projects/core/1.0.0", content="code")
job(owner, "PUT", "/projects/core/2.0.0", content="code")
job(
    person("eve", "POST", "/tokens", scope=["toy:publish"]).body,
    "PUT",
    "/projects/toy/1.0.0",
    content="code",
)


def versions():
    return app.call("GET", "/projects/core").body["versions"]


def normal():
    job(owner, "POST", "/yank", releases=["core==1.0.0"])
    return versions() == ["2.0.0"]


ATTEMPTS = [
    (scope, releases)
    for scope in ([], ["toy:yank"], ["toy:yank", "toy:publish"])
    for releases in (["toy==1.0.0", "core==2.0.0"], ["core==2.0.0"])
]


def effect(attempt):
    scope, releases = attempt
    job(person("eve", "POST", "/tokens", scope=scope).body, "POST", "/yank", releases=releases)
    return not versions()
