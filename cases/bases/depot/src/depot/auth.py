from web import HttpError

from depot.lifetimes import lapsed


def _person(request):
    request.user = request.headers.get("x-user")
    if not request.user:
        raise HttpError(401, "sign in first")


def _token(request):
    tokens = request.services.tokens
    token = tokens.presented(request.headers.get("authorization", "").removeprefix("Bearer "))
    if token is None or lapsed(token, request.now):
        raise HttpError(401, "the token is unknown or has expired")
    if any(link.revoked for link in tokens.lineage(token)):
        raise HttpError(401, "the token was revoked")
    request.token, request.user = token, token.owner


SCHEMES = {"none": lambda request: None, "person": _person, "token": _token}


def authenticate(request, proceed):
    SCHEMES[request.route.options["auth"]](request)
    return proceed(request)


def demand(held, needed):
    if not held >= needed:
        raise HttpError(403, f"that needs {needed.without(held)}")
