import logging

from web import HttpError, Routes

from courier.tariffs import ZONES, offer

routes = Routes(area="quotes")
log = logging.getLogger(__name__)


def parcel(request):
    destination = request.text("destination").upper()
    if destination not in ZONES:
        raise HttpError(400, "we do not deliver there")
    return destination, request.number("grams", low=1, high=30_000)


@routes.on("POST", "/quotes")
def quote(request):
    account = request.services.accounts[request.user]
    destination, grams = parcel(request)
    log.info("quote for %s to %s", account.number, destination)
    return dict(offer(account, destination, grams))


@routes.on("GET", "/zones", area="status")
def zones(request):
    return ZONES
