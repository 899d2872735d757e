"""Staff records, as their owners and as HR see them."""

from payroll.forms import OWN_RECORD, PLACEMENT, RECORD
from payroll.web import Refused, Response


def save(app, request, login, values):
    with app.database.transaction():
        app.staff.update(login, values)
        app.journal.record(request.user["login"], "change", of=login, fields=sorted(values))
    return app.staff.get(login)


def show_own(app, request):
    return Response(200, OWN_RECORD.dump(request.user))


def change_own(app, request):
    values = OWN_RECORD.load(request.body)
    return Response(200, OWN_RECORD.dump(save(app, request, request.user["login"], values)))


def change(app, request, login):
    app.staff.get(login)
    return Response(200, RECORD.dump(save(app, request, login, RECORD.load(request.body))))


def hire(app, request):
    place = PLACEMENT.load(request.body, partial=False)
    values = RECORD.load(request.body, partial=False)
    if app.staff.find(place["login"]):
        raise Refused(409, "that login is taken")
    app.staff.add(**place)
    return Response(201, RECORD.dump(save(app, request, place["login"], values)))
