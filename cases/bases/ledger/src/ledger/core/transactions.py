import pickle
from contextlib import contextmanager


@contextmanager
def transaction(store):
    before = pickle.dumps({name: table.rows for name, table in store.tables.items()})
    try:
        yield
    except Exception:
        for name, rows in pickle.loads(before).items():
            store.tables[name].rows = rows
        raise


def atomic(request, proceed):
    with transaction(request.store):
        return proceed(request)
