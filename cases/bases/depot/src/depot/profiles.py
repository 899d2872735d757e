import hashlib

from web import HttpError, Routes

from depot.signing import Purpose

routes = Routes(auth="none")


@routes.on("GET", "/people/<str:name>")
def profile(request, name):
    signature = request.services.signer.sign(Purpose.AVATAR, name)
    listed = [one.name for one in request.services.projects.values() if name in one.maintainers]
    return {"name": name, "projects": listed, "avatar": f"/avatars/{name}/{signature}"}


@routes.on("GET", "/avatars/<str:name>/<str:signature>")
def avatar(request, name, signature):
    if not request.services.signer.accepts(Purpose.AVATAR, name, signature):
        raise HttpError(404, "no such picture")
    digest = hashlib.sha256(name.encode()).digest()
    return {"colour": digest[:3].hex(), "cells": [byte % 2 for byte in digest[3:28]]}


@routes.on("GET", "/feed", auth="person")
def feed_address(request):
    signature = request.services.signer.sign(Purpose.FEED, request.user)
    return {"address": f"/feeds/{request.user}/{signature}"}


@routes.on("GET", "/feeds/<str:name>/<str:signature>")
def feed(request, name, signature):
    if not request.services.signer.accepts(Purpose.FEED, name, signature):
        raise HttpError(404, "no such feed")
    return [text for person, text in request.services.events if person == name][-50:]
