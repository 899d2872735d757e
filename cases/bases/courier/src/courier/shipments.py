import logging

from web import HttpError, Response, Routes

from courier.carriers import CarrierError
from courier.quotes import parcel

routes = Routes(area="shipments")
log = logging.getLogger(__name__)


def _mine(request):
    return [one for one in request.services.shipments if one["customer"] == request.user]


def _find(request, label):
    for shipment in _mine(request):
        if shipment["label"] == label:
            return shipment
    raise HttpError(404, "no such shipment")


@routes.on("GET", "/shipments")
def index(request):
    return _mine(request)[-request.services.settings["shipments"].getint("page_size") :]


@routes.on("POST", "/shipments")
def book(request):
    destination, grams = parcel(request)
    recipient = request.text("recipient", limit=300)
    label = request.services.carrier.book(destination, grams)
    if label is None:
        raise HttpError(502, "the carrier did not answer")
    shipment = {
        "label": label,
        "customer": request.user,
        "recipient": recipient,
        "destination": destination,
        "grams": grams,
    }
    request.services.shipments.append(shipment)
    return Response(shipment, 201)


@routes.on("GET", "/shipments/<str:label>")
def track(request, label):
    return _find(request, label) | {"state": request.services.carrier.track(label)}


@routes.on("DELETE", "/shipments/<str:label>")
def cancel(request, label):
    shipment = _find(request, label)
    try:
        if request.services.carrier.cancel(label):
            request.services.shipments.remove(shipment)
    except CarrierError:
        log.exception("could not cancel %s", label)
        raise HttpError(502, "the carrier did not answer") from None
    return Response(status=204)
