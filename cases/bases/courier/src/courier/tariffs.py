from keepsake import remember

ZONES = {"DE": 1, "FR": 1, "NL": 1, "GB": 2, "NO": 2, "US": 3, "JP": 4}
BANDS = [(500, 450), (2000, 690), (10_000, 1290), (30_000, 2490)]
PLANS = {"basic": 100, "business": 95}


@remember(size=64)
def list_price(origin, destination, grams):
    cents = next(cents for limit, cents in BANDS if grams <= limit)
    return cents * (1 if origin == destination else max(ZONES[origin], ZONES[destination]) + 1)


@remember(size=1024)
def offer(account, destination, grams):
    cents = list_price(account.country, destination, grams) * PLANS[account.plan] // 100
    return {
        "contract": account.number,
        "discount": account.discount,
        "cents": cents * (100 - account.discount) // 100,
        "currency": account.currency,
    }
