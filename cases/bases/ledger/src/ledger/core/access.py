from web import HttpError

ROLES = ["reader", "clerk", "owner"]


def require_role(store, book, user, role):
    member = store.members.first(book=book, user=user)
    if member is None:
        raise HttpError(404, "no such book")
    if ROLES.index(member.role) < ROLES.index(role):
        raise HttpError(403, f"this needs the role {role}")


def admit(request, proceed):
    request.user = request.headers.get("x-user")
    request.store = request.services.store
    if not request.user:
        raise HttpError(401, "sign in first")
    options = request.route.options
    if options.get("system", request.user) != request.user:
        raise HttpError(403, "this is for our own systems")
    if "book" in request.params:
        role = options.get("role", "reader" if request.method == "GET" else "clerk")
        require_role(request.store, request.params["book"], request.user, role)
    return proceed(request)
