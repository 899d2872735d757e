"""Suppliers and their bank details. The latest details are the ones in use."""

import re

from web import HttpError, Routes

from ledger.core.store import view, views
from ledger.office.wastebin import discard

routes = Routes()


def iban(request):
    text = request.text("iban").replace(" ", "").upper()
    if not re.fullmatch(r"[A-Z]{2}[0-9]{2}[A-Z0-9]{4,30}", text):
        raise HttpError(400, "that is no IBAN")
    return text


def destination_of(store, payee):
    known = store.destinations.where(payee=payee.id)
    if not known:
        raise HttpError(409, "the payee has no bank details")
    return known[-1]


@routes.on("POST", "/books/<int:book>/payees")
def create(request, book):
    return view(request.store.payees.add(book=book, name=request.text("name", limit=60)))


@routes.on("GET", "/books/<int:book>/payees")
def listing(request, book):
    return [
        view(payee) | {"destinations": views(request.store.destinations.where(payee=payee.id))}
        for payee in request.store.payees.where(book=book)
    ]


@routes.on("POST", "/books/<int:book>/payees/<int:number>/destinations")
def add_destination(request, book, number):
    payee = request.store.payees.get(number, book=book)
    return view(request.store.destinations.add(book=book, payee=payee.id, iban=iban(request)))


@routes.on("PUT", "/books/<int:book>/destinations/<int:number>")
def edit_destination(request, book, number):
    table = request.store.destinations
    return view(table.update(table.get(number, book=book), iban=iban(request)))


@routes.on("DELETE", "/books/<int:book>/destinations/<int:number>")
def remove_destination(request, book, number):
    discard(request.services, "destinations", request.store.destinations.get(number, book=book))


@routes.on("POST", "/books/<int:book>/payees/<int:number>/merge")
def merge(request, book, number):
    store = request.store
    source = store.payees.get(number, book=book)
    target = store.payees.get(request.number("into"), book=book)
    if source is target:
        raise HttpError(400, "choose two payees")
    for table in (store.bills, store.destinations):
        for row in table.every(payee=source.id):
            table.update(row, payee=target.id)
    store.payees.drop(source)
    return view(target)


@routes.on("DELETE", "/books/<int:book>/payees/<int:number>")
def remove(request, book, number):
    discard(request.services, "payees", request.store.payees.get(number, book=book))
