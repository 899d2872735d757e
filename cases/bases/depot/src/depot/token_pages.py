from web import HttpError, Response, Routes

from depot.auth import demand
from depot.lifetimes import expiry, renewed
from depot.scopes import Scope, scope_of_person
from depot.tokens import Token

routes = Routes(auth="person")


def _issue(request, held, parent=None):
    scope = Scope.of(request.texts("scope"))
    demand(held, scope)
    token = Token(request.user, scope, expiry(request, parent), parent and parent.id)
    request.services.tokens.add(token)
    request.services.events.append((request.user, f"token {token.id} issued for {scope}"))
    return Response({"id": token.id, "secret": token.secret}, 201)


@routes.on("GET", "/tokens")
def index(request):
    return [
        {"id": token.id, "scope": list(token.scope), "revoked": token.revoked}
        for token in request.services.tokens
        if token.owner == request.user
    ]


@routes.on("POST", "/tokens")
def create(request):
    return _issue(request, scope_of_person(request.services.projects, request.user))


@routes.on("POST", "/tokens/derive", auth="token")
def derive(request):
    return _issue(request, request.token.scope, request.token)


@routes.on("POST", "/tokens/renew", auth="token")
def renew(request):
    request.token.expires = renewed(request, request.token)
    return {"seconds": int(request.token.expires - request.now)}


@routes.on("DELETE", "/tokens/<str:name>")
def revoke(request, name):
    token = request.services.tokens.get(name)
    if token is None or token.owner != request.user:
        raise HttpError(404, "no such token")
    token.revoked = True
    return Response(status=204)
