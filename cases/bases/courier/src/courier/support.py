from web import Routes

from courier.logs import RECENT

routes = Routes(area="support")


@routes.on("GET", "/support/log")
def recent(request):
    wanted = request.query.get("containing", "")
    return [line for line in RECENT if wanted in line]


@routes.on("GET", "/status", area="status")
def status(request):
    return {"up": True}
