"""Background work. Each row is handled in a transaction of its own."""

import logging

from web import HttpError, Routes

from ledger.core import days
from ledger.core.transactions import transaction

routes = Routes(system="operator")
log = logging.getLogger(__name__)
TASKS = []


def nightly(table, **wanted):
    def register(task):
        TASKS.append((table, wanted, task))
        return task

    return register


@routes.on("POST", "/nights")
def run(request):
    services, store = request.services, request.store
    services.today = days.after(services.today, 1)
    postponed = 0
    for name, wanted, task in TASKS:
        table = store.tables[name]
        for number in [row.id for row in table.every(**wanted)]:
            try:
                with transaction(store):
                    task(services, table.rows[number])
            except HttpError as error:
                log.info("%s %d waits for the next night: %s", name, number, error)
                postponed += 1
    return {"today": services.today, "postponed": postponed}
