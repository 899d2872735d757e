from datetime import date, timedelta

from web import HttpError


def parse(text):
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise HttpError(400, "a day reads like 2025-01-31") from None
    if not 2000 <= day.year < 2100:
        raise HttpError(400, "that day is out of range")
    return day.isoformat()


def after(day, days):
    return (date.fromisoformat(day) + timedelta(days)).isoformat()


def asked(request, name="day"):
    return parse(request.text(name, request.services.today))
