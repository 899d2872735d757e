from web import Routes

from ledger.core.store import views

routes = Routes()


def tell(store, user, text):
    store.messages.add(user=user, text=text)


@routes.on("GET", "/messages")
def messages(request):
    return views(request.store.messages.where(user=request.user))


@routes.on("POST", "/messages/<int:number>/seen")
def mark(request, number):
    table = request.store.messages
    table.update(table.get(number, user=request.user), seen=True)


@routes.on("DELETE", "/messages/<int:number>")
def remove(request, number):
    table = request.store.messages
    table.drop(table.get(number, user=request.user))
