from web import Routes

from ledger.core.store import views

routes = Routes()


def matching(store, words):
    return [
        entry
        for entry in store.entries.where()
        if all(word in entry.memo.casefold() for word in words)
    ]


@routes.on("GET", "/search")
def search(request):
    books = {str(member.book) for member in request.store.members.where(user=request.user)}
    chosen = set(request.query.get("books", "").split(",")) & books or books
    found = matching(request.store, request.query.get("q", "").casefold().split())
    return views([entry for entry in found if str(entry.book) in chosen][-50:])


@routes.on("GET", "/books/<int:book>/accounts/<int:number>/suggestions")
def suggest(request, book, number):
    account = request.store.accounts.get(number, book=book)
    memos = [entry.memo for entry in request.store.entries.every(account=account.id)]
    return list(dict.fromkeys(reversed(memos)))[:5]
