from depot.lifetimes import lapsed

EVENTS_KEPT = 10_000


def housekeeping(request, proceed):
    services = request.services
    if request.method != "GET":
        del services.events[:-EVENTS_KEPT]
        for token in services.tokens:
            if lapsed(token, request.now):
                services.tokens.drop(token)
    return proceed(request)
