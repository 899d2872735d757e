from web import HttpError

from courier.settings import listed

RANKS = ["anyone", "customer", "staff"]


def rank_of(services, user):
    if user in listed(services.settings["server"]["staff"]):
        return "staff"
    return "customer" if user in services.accounts else "anyone"


def admit(request, proceed):
    services = request.services
    request.user = request.headers.get("x-user")
    needed = services.settings.get(request.route.options["area"], "access", fallback="staff")
    if RANKS.index(rank_of(services, request.user)) < RANKS.index(needed):
        raise HttpError(403, f"this page is for {needed}")
    return proceed(request)
