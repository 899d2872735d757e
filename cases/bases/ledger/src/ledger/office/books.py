from web import HttpError, Routes

from ledger.core.access import ROLES
from ledger.core.store import view, views
from ledger.office.inbox import tell

routes = Routes()


@routes.on("POST", "/books")
def create(request):
    book = request.store.books.add(name=request.text("name", limit=60))
    request.store.members.add(book=book.id, user=request.user, role="owner")
    return view(book)


@routes.on("GET", "/books")
def directory(request):
    return [{"id": book.id, "name": book.name} for book in request.store.books.where()]


@routes.on("PUT", "/books/<int:book>", role="owner")
def rename(request, book):
    books = request.store.books
    return view(books.update(books.get(book), name=request.text("name", limit=60)))


@routes.on("GET", "/books/<int:book>/members")
def members(request, book):
    return views(request.store.members.where(book=book))


@routes.on("POST", "/books/<int:book>/invitations", role="owner")
def invite(request, book):
    user, role = request.text("user", limit=60), request.text("role", "clerk")
    if role not in ROLES:
        raise HttpError(400, "no such role")
    invitation = request.store.invitations.add(book=book, user=user, role=role)
    tell(request.store, user, f"{request.user} sent you invitation {invitation.id}")
    return view(invitation)


@routes.on("POST", "/invitations/<int:number>/acceptance")
def accept(request, number):
    store = request.store
    invitation = store.invitations.get(number, user=request.user)
    store.invitations.drop(invitation)
    if store.members.first(book=invitation.book, user=request.user):
        raise HttpError(409, "you are a member already")
    return view(store.members.add(book=invitation.book, user=request.user, role=invitation.role))


@routes.on("DELETE", "/books/<int:book>/members/<int:number>", role="owner")
def dismiss(request, book, number):
    store = request.store
    member = store.members.get(number, book=book)
    store.members.drop(member)
    if not store.members.first(book=book, role="owner"):
        raise HttpError(409, "a book needs an owner")
    for invitation in store.invitations.where(book=book, user=member.user):
        store.invitations.drop(invitation)
