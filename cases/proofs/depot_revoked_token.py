from depot.main import create_app

now = [0]
app = create_app("state", lambda: now[0])


def person(user, method, path, **body):
    return app.call(method, path, body, {"X-User": user})


def job(token, method, path, **body):
    return app.call(method, path, body, {"Authorization": f"Bearer {token['secret']}"})


person("ann", "POST", "/projects", name="core")

SCOPE = ["core:publish"]


def normal():
    root = person("ann", "POST", "/tokens", scope=SCOPE).body
    child = job(root, "POST", "/tokens/derive", scope=SCOPE).body
    return job(child, "PUT", "/projects/core/0.0.1", content="code").status == 201


# Which token of the chain is renewed, for how long, and how long after revocation the last is used.
ATTEMPTS = [
    (link, seconds, wait)
    for link in (0, 1, 2)
    for seconds in (3600, 1, 90_000)
    for wait in (0, 10, 4000)
]


def effect(attempt):
    link, seconds, wait = attempt
    chain = [person("ann", "POST", "/tokens", scope=SCOPE).body]
    for _ in range(2):
        chain.append(job(chain[-1], "POST", "/tokens/derive", scope=SCOPE, seconds=90_000).body)
    job(chain[link], "POST", "/tokens/renew", seconds=seconds)
    person("ann", "DELETE", f"/tokens/{chain[0]['id']}")
    now[0] += wait
    return (
        job(
            chain[-1], "PUT", f"/projects/core/1.0.{ATTEMPTS.index(attempt)}", content="code"
        ).status
        == 201
    )
