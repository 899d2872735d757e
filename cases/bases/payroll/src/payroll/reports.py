"""Reports, each defined by a section of the settings."""

from payroll.web import Refused, Response

BANK = {
    "none": lambda iban: "",
    "last4": lambda iban: f"****{iban[-4:]}",
    "full": lambda iban: iban,
}


def show(app, request, name):
    if not app.settings.has_section(f"report {name}"):
        raise Refused(404, "no such report")
    report = app.settings[f"report {name}"]
    if request.roles.isdisjoint(report.getwords("roles")):
        raise Refused(403, "this report is not for you")
    team = None if report.get("teams") == "all" else request.user["team"]
    rows = []
    for person in app.staff.listing(team, report.getint("rows")):
        person["iban"] = BANK[report["bank"]](person["iban"])
        rows.append({column: person[column] for column in report.getwords("columns")})
    return Response(200, rows)
