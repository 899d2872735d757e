"""Raises for a whole team. The grades' ceilings decide what one costs."""

from payroll.web import Refused, Response


def grant(app, request):
    percent = request.body.get("percent")
    largest = app.settings.getint("raises", "largest_percent")
    if type(percent) is not int or not 0 < percent <= largest:
        raise Refused(422, f"percent must be between 1 and {largest}")
    manager, team = request.user["login"], request.user["team"]
    with app.database.transaction():
        app.staff.scale(team, manager, percent)
        app.journal.record(manager, "raise", team=team, percent=percent)
        left = app.staff.headroom(team)
        if left < 0:
            raise Refused(409, "the team's budget does not allow this")
    return Response(200, {"left": left})
