from collections import Counter

from web import Routes

routes = Routes(area="reports")


@routes.on("GET", "/reports/volume")
def volume(request):
    grams = Counter()
    for shipment in request.services.shipments:
        grams[shipment["destination"]] += shipment["grams"]
    return dict(grams)


@routes.on("GET", "/manifests/<str:destination>", area="manifests")
def manifest(request, destination):
    size = request.services.settings["manifests"].getint("page_size")
    return [one for one in request.services.shipments if one["destination"] == destination][:size]
